#include "base/thread.h"

#include "base/error.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#define NS_PER_SECOND 1000000000U

static atomic_uint fork_count;
static pthread_once_t fork_watch = PTHREAD_ONCE_INIT;

static void count_fork(void) {
    atomic_fetch_add(&fork_count, 1);
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

unsigned isn_fork_count(void) {
    return atomic_load_explicit(&fork_count, memory_order_relaxed);
}

isonn_status isn_thread_start(isn_thread *thread, void *(*run)(void *), void *argument) {
    pthread_once(&fork_watch, watch_forks);
    sigset_t all;
    sigset_t callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    const int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    ISN_REQUIRE(error == 0, ISONN_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
    return ISONN_OK;
}

void isn_thread_join(isn_thread thread) {
    pthread_join(thread, NULL);
}

void isn_thread_detach(isn_thread thread) {
    pthread_detach(thread);
}

void isn_thread_yield(void) {
    sched_yield();
}

void isn_mutex_init(isn_mutex *mutex) {
    pthread_mutex_init(mutex, NULL);
}

void isn_mutex_destroy(isn_mutex *mutex) {
    pthread_mutex_destroy(mutex);
}

void isn_mutex_lock(isn_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

void isn_mutex_unlock(isn_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

void isn_condition_init(isn_condition *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void isn_condition_destroy(isn_condition *condition) {
    pthread_cond_destroy(condition);
}

void isn_condition_wait(isn_condition *condition, isn_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

bool isn_condition_wait_until(isn_condition *condition, isn_mutex *mutex, uint64_t deadline_ns) {
    const struct timespec deadline = {.tv_sec = (time_t)(deadline_ns / NS_PER_SECOND),
                                      .tv_nsec = (long)(deadline_ns % NS_PER_SECOND)};
    return pthread_cond_timedwait(condition, mutex, &deadline) == 0;
}

void isn_condition_wake_all(isn_condition *condition) {
    pthread_cond_broadcast(condition);
}

uint64_t isn_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t isn_deadline_after(uint64_t delay_ns) {
    const uint64_t never = (uint64_t)INT32_MAX * NS_PER_SECOND; /* fits any time_t */
    const uint64_t now = isn_clock_ns();
    return delay_ns < never - now ? now + delay_ns : never;
}
