# Completes swimlane's commands and options from its own help, and file names otherwise.
_swimlane() {
    local word=$2 before=$3 choices=
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | awk '/^Commands:/ { on = 1; next } !NF { on = 0 } on { print $1 }')
    elif [[ $before == -f || $before == --format ]]; then
        choices='html perfetto chrome csv json svg folded simpler'
    elif [[ $word == -* ]]; then
        choices="--help $("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _swimlane swimlane
