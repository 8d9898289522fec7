/* Threads, locks and the clock, as the rest of the library sees the operating system's. */
#ifndef ISN_BASE_THREAD_H
#define ISN_BASE_THREAD_H

#include "isonn/types.h"

#include <pthread.h>
#include <stdbool.h>

typedef pthread_t isn_thread;
typedef pthread_mutex_t isn_mutex;
typedef pthread_cond_t isn_condition;

/* The new thread blocks all signals, which stay the application's business. */
isonn_status isn_thread_start(isn_thread *thread, void *(*run)(void *), void *argument);
void isn_thread_join(isn_thread thread);
/* For a thread that nothing will join. */
void isn_thread_detach(isn_thread thread);
void isn_thread_yield(void);

void isn_mutex_init(isn_mutex *mutex);
void isn_mutex_destroy(isn_mutex *mutex);
void isn_mutex_lock(isn_mutex *mutex);
void isn_mutex_unlock(isn_mutex *mutex);

void isn_condition_init(isn_condition *condition);
void isn_condition_destroy(isn_condition *condition);
void isn_condition_wait(isn_condition *condition, isn_mutex *mutex);
/* Returns false once isn_clock_ns() has reached the deadline. */
bool isn_condition_wait_until(isn_condition *condition, isn_mutex *mutex, uint64_t deadline_ns);
void isn_condition_wake_all(isn_condition *condition);

/* Monotonic. */
uint64_t isn_clock_ns(void);
/* The clock's time after a delay, or a time that never comes if the delay is decades. */
uint64_t isn_deadline_after(uint64_t delay_ns);

/* Grows by one in the child of a fork, where the threads started before it no longer exist. */
unsigned isn_fork_count(void);

#endif
