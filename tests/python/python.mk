build/lint/host/python/%: lint_flags += $(python_flags)
