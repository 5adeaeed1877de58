/* Fills NVTX's tables of functions. Most are one of a few calls, with its text in another form. */
#include "base/array.h"
#include "job/host_spans.h"
#include "nvtx/names.h"
#include "nvtx/ranges.h"

#include <pthread.h>

#define EVENT(kind, string) (&(struct nvtx_event){ .text_kind = (kind), .text = (string) })

/* clang-format off */
#define TEXT_FUNCTIONS(form, kind)                                                                \
    static void mark_##form(const void *text) { nvtx_mark(NULL, EVENT(kind, text)); }             \
    static uint64_t start_##form(const void *text) { return nvtx_start(NULL, EVENT(kind, text)); }\
    static int push_##form(const void *text) { return nvtx_push(NULL, EVENT(kind, text)); }       \
    static const char *create_domain_##form(const void *text) { return nvtx_keep(kind, text); }   \
    static const char *register_##form(const char *domain, const void *text)                      \
    { (void)domain; return nvtx_keep(kind, text); }                                               \
    static void name_domain_category_##form(const char *domain, uint32_t number, const void *text)\
    { nvtx_name_category(domain, number, nvtx_keep(kind, text)); }                                \
    static void name_category_##form(uint32_t number, const void *text)                           \
    { name_domain_category_##form(NULL, number, text); }                                          \
    static void name_thread_##form(uint32_t id, const void *text)                                 \
    { nvtx_name_thread(id, nvtx_keep(kind, text)); nvtx_follow_thread_name(); }

TEXT_FUNCTIONS(narrow, NVTX_NARROW)
TEXT_FUNCTIONS(wide, NVTX_WIDE)

static void mark_event(const struct nvtx_event *event) { nvtx_mark(NULL, event); }
static uint64_t start_event(const struct nvtx_event *event) { return nvtx_start(NULL, event); }
static int push_event(const struct nvtx_event *event) { return nvtx_push(NULL, event); }
static void end(uint64_t id) { nvtx_end(NULL, id); }
static int pop(void) { return nvtx_pop(NULL); }

#define F(function) ((nvtx_function *)(function))

/* In the order of NVTX's callback ids. NVTX makes a call do nothing if its slot is left alone. */
static nvtx_function *const core[] = {
    NULL,
    F(mark_event), F(mark_narrow), F(mark_wide),
    F(start_event), F(start_narrow), F(start_wide), F(end),
    F(push_event), F(push_narrow), F(push_wide), F(pop),
    F(name_category_narrow), F(name_category_wide),
    F(name_thread_narrow), F(name_thread_wide),
};

static nvtx_function *const domains[] = {
    NULL,
    F(nvtx_mark), F(nvtx_start), F(nvtx_end), F(nvtx_push), F(nvtx_pop),
    NULL, NULL, /* resources */
    F(name_domain_category_narrow), F(name_domain_category_wide),
    F(register_narrow), F(register_wide),
    F(create_domain_narrow), F(create_domain_wide),
};
/* clang-format on */

static void fill(const struct nvtx_callbacks *callbacks, int module,
                 nvtx_function *const *functions, size_t function_count)
{
    nvtx_function ***slots;
    unsigned count;
    if (!callbacks->get_module(module, &slots, &count))
        return;
    for (size_t i = 0; i < SWL_MIN(count, function_count); i++)
        if (slots[i] && functions[i])
            *slots[i] = functions[i];
}

static void start(void)
{
    nvtx_names_start();
    nvtx_ranges_start();
}

int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t which))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const struct nvtx_callbacks *callbacks = get_table(NVTX_CALLBACKS_TABLE);
    if (!callbacks || callbacks->size < sizeof *callbacks || !swl_host_spans_on())
        return 0;
    pthread_once(&once, start);
    fill(callbacks, NVTX_CORE_MODULE, core, SWL_COUNT(core));
    fill(callbacks, NVTX_DOMAINS_MODULE, domains, SWL_COUNT(domains));
    return 1;
}
