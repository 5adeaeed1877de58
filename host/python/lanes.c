#include "python/lanes.h"

#include "base/array.h"

#include <pthread.h>

/* Users' task ids seldom have this bit, so the keys that we choose stay apart from them. */
#define OWN_KEYS (1ull << 63)
/* Names with a number in them would otherwise fill the memory. */
#define MOST_CACHED_NAMES 100000
#define RECENT_NAMES 512

struct nested {
    uint64_t serial;
    swl_name name;
};

struct thread {
    struct thread *next;
    uint64_t serial;
    struct swl_lane *lane;
    SWL_ARRAY(struct nested) open;
};

bool swl_lanes_on;

static _Thread_local struct thread own;
static uint64_t serials, first_valid_serial = 1;
static PyObject *names; /* category -> text -> name */
static size_t name_count;
/* In front of that, by the texts' addresses. It owns them, so no others can come to lie there. */
static struct recent_name {
    PyObject *category, *text;
    swl_name name;
    uint64_t since_serial;
} recent_names[RECENT_NAMES];

/* Threads exit without the GIL. */
static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread *threads;
static pthread_key_t thread_exit;

static void forget_thread(void *argument)
{
    struct thread *thread = argument, **link = &threads;
    pthread_mutex_lock(&threads_lock);
    while (*link && *link != thread)
        link = &(*link)->next;
    if (*link)
        *link = thread->next;
    pthread_mutex_unlock(&threads_lock);
    free(thread->open.items);
    *thread = (struct thread){ 0 };
}

static void forget_all_threads(void)
{
    threads = NULL;
    first_valid_serial = ++serials + 1;
}

static void start_child(void)
{
    threads_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    forget_all_threads();
}

int swl_lanes_start(void)
{
    /* Destructors run in the order of their keys, so a thread leaves the list before its lane. */
    if (pthread_key_create(&thread_exit, forget_thread) ||
        pthread_atfork(NULL, NULL, start_child)) {
        PyErr_NoMemory();
        return -1;
    }
    swl_lanes_on = swl_host_spans_on();
    return (names = PyDict_New()) ? 0 : -1;
}

void swl_lanes_move(void)
{
    pthread_mutex_lock(&threads_lock);
    forget_all_threads();
    pthread_mutex_unlock(&threads_lock);
    PyDict_Clear(names);
    swl_host_spans_move();
    swl_lanes_on = swl_host_spans_on();
}

/* Without a name from Python, the lane has the kernel's. */
static void name_thread(void)
{
    PyObject *kind, *value, *trace;
    PyErr_Fetch(&kind, &value, &trace);
    PyObject *module = PyImport_ImportModule("swimlane._marking");
    PyObject *name = module ? PyObject_CallMethod(module, "thread_name", NULL) : NULL;
    const char *text = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    swl_host_spans_name_thread(text ? text : "");
    Py_XDECREF(name);
    Py_XDECREF(module);
    PyErr_Restore(kind, value, trace);
}

static __attribute__((noinline)) struct thread *enlist(struct thread *thread)
{
    name_thread();
    if (thread->serial >= first_valid_serial) /* a signal's handler has marked meanwhile */
        return thread;
    thread->serial = ++serials;
    thread->lane = swl_host_lane();
    thread->open.count = 0;
    pthread_setspecific(thread_exit, thread);
    pthread_mutex_lock(&threads_lock);
    thread->next = threads;
    threads = thread;
    pthread_mutex_unlock(&threads_lock);
    return thread;
}

static struct thread *own_thread(void)
{
    struct thread *thread = &own;
    return thread->serial >= first_valid_serial ? thread : enlist(thread);
}

struct swl_lane *swl_lanes_own(void)
{
    return own_thread()->lane;
}

uint64_t swl_lanes_own_serial(void)
{
    return own.serial;
}

static PyObject *utf8_of(PyObject *text)
{
    return PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace");
}

static bool remember(PyObject *category, PyObject *text, swl_name name)
{
    if (++name_count % MOST_CACHED_NAMES == 0)
        PyDict_Clear(names);
    PyObject *texts = PyDict_GetItem(names, category), *number = PyLong_FromUnsignedLong(name);
    texts = texts ? Py_NewRef(texts) : PyDict_New();
    bool done = texts && number && !PyDict_SetItem(names, category, texts) &&
                !PyDict_SetItem(texts, text, number);
    Py_XDECREF(texts);
    Py_XDECREF(number);
    return done;
}

static bool add_name(PyObject *category, PyObject *text, swl_name *name)
{
    PyObject *first = utf8_of(category), *second = first ? utf8_of(text) : NULL;
    if (second)
        *name = swl_host_name(PyBytes_AsString(first), PyBytes_AsString(second));
    bool done = second && remember(category, text, *name);
    Py_XDECREF(first);
    Py_XDECREF(second);
    return done;
}

static bool find_name(PyObject *category, PyObject *text, swl_name *name)
{
    PyObject *texts = PyDict_GetItemWithError(names, category);
    PyObject *number = texts ? PyDict_GetItemWithError(texts, text) : NULL;
    if (!number)
        return !PyErr_Occurred() && add_name(category, text, name);
    *name = (swl_name)PyLong_AsLong(number);
    return true;
}

bool swl_lanes_name(PyObject *category, PyObject *text, swl_name *name)
{
    uint64_t hash = ((uintptr_t)text + 3 * (uintptr_t)category) * 0x9e3779b97f4a7c15u;
    struct recent_name *place = &recent_names[(hash >> 32) % RECENT_NAMES], old = *place;
    *name = old.name;
    if (old.text == text && old.category == category && old.since_serial == first_valid_serial)
        return true;
    if (!find_name(category, text, name))
        return false;
    old = *place; /* a subclass of str may have run Python meanwhile */
    *place =
        (struct recent_name){ Py_NewRef(category), Py_NewRef(text), *name, first_valid_serial };
    Py_XDECREF(old.category);
    Py_XDECREF(old.text);
    return true;
}

struct swl_opening swl_lanes_begin(swl_name name, const uint64_t *task, bool keyed)
{
    struct thread *thread = own_thread();
    struct swl_opening opening = { thread->serial, ++serials, name, keyed };
    if (keyed) {
        opening.key = task ? *task : OWN_KEYS | opening.key;
        swl_begin_keyed(thread->lane, name, opening.key);
        return opening;
    }
    struct nested *nested = swl_array_push(&thread->open);
    if (!nested)
        return (struct swl_opening){ 0 };
    *nested = (struct nested){ opening.key, name };
    if (task)
        swl_begin_task(thread->lane, name, *task);
    else
        swl_begin(thread->lane, name);
    return opening;
}

/* Spans inside it that are still open end with it, and read as uncertain. */
static void end_nested(struct thread *thread, struct swl_opening opening)
{
    size_t count = thread->open.count;
    uint32_t inner = 0;
    while (count && thread->open.items[count - 1].serial > opening.key)
        inner += swl_lane_wants(thread->lane, thread->open.items[--count].name);
    if (!count || thread->open.items[count - 1].serial != opening.key)
        return;
    if (inner)
        swl_unwind(thread->lane, swl_depth(thread->lane) - inner);
    swl_end(thread->lane, opening.name);
    thread->open.count = count - 1;
}

static void end_on(struct thread *thread, struct swl_opening opening)
{
    if (opening.keyed)
        swl_end_keyed(thread->lane, opening.name, opening.key);
    else
        end_nested(thread, opening);
}

void swl_lanes_end(struct swl_opening opening)
{
    if (opening.thread < first_valid_serial)
        return;
    struct thread *thread = &own;
    if (opening.thread == thread->serial) {
        end_on(thread, opening);
        return;
    }
    pthread_mutex_lock(&threads_lock);
    for (thread = threads; thread; thread = thread->next)
        if (thread->serial == opening.thread)
            end_on(thread, opening);
    pthread_mutex_unlock(&threads_lock);
}
