// SPDX-License-Identifier: GPL-2.0
/*
 * Holds one of its own locks when told to through /sys/kernel/patlab_lock:
 *
 *   spinlock, rwlock, semaphore  MICROSECONDS  Takes that lock, computes for this long, and
 * releases it. stats                                      Reads the time held so far, and each
 * lock's address.
 *
 * A writer that comes alone first waits, with the lock, for a second one: on a busy host two
 * virtual CPUs may take turns, and would never meet. A write holds the lock for 30 ms at most, with
 * interrupts on, and leaves nothing behind.
 */
#include <linux/atomic.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/semaphore.h>
#include <linux/spinlock.h>

#include "folder.h"

#define LONGEST_HOLD_US 20000
#define LONGEST_PATIENCE_NS (10 * NSEC_PER_MSEC)

enum kind { SPINLOCK, RWLOCK, SEMAPHORE };

static DEFINE_SPINLOCK(first_lock);
static DEFINE_RWLOCK(second_lock);
static struct semaphore third_lock = __SEMAPHORE_INITIALIZER(third_lock, 1);
static atomic_t arrivals, present;
static atomic64_t spun_ns[2];

struct turn {
	unsigned int microseconds;
	int ticket;
	bool alone;
	unsigned long sleeps;
	u64 asked;
};

static void work(const struct turn *turn)
{
	unsigned int cpu = raw_smp_processor_id();
	u64 begin = ktime_get_ns();

	if (current->nvcsw == turn->sleeps && cpu < ARRAY_SIZE(spun_ns))
		atomic64_add(begin - turn->asked, &spun_ns[cpu]);
	while (turn->alone && atomic_read(&arrivals) == turn->ticket &&
	       ktime_get_ns() - begin < LONGEST_PATIENCE_NS)
		;
	begin = ktime_get_ns();
	while (ktime_get_ns() - begin < (u64)turn->microseconds * NSEC_PER_USEC)
		;
}

static noinline int take_turn(enum kind kind, const struct turn *turn)
{
	switch (kind) {
	case SPINLOCK:
		spin_lock(&first_lock);
		work(turn);
		spin_unlock(&first_lock);
		break;
	case RWLOCK:
		write_lock(&second_lock);
		work(turn);
		write_unlock(&second_lock);
		break;
	case SEMAPHORE:
		if (down_killable(&third_lock))
			return -EINTR;
		work(turn);
		up(&third_lock);
		break;
	}
	return 0;
}

struct lock_file {
	struct kobj_attribute file;
	enum kind kind;
};

static ssize_t hold(struct kobject *kobj, struct kobj_attribute *file, const char *text,
		    size_t size)
{
	struct turn turn;
	int error = kstrtouint(text, 10, &turn.microseconds);

	if (error)
		return error;
	if (turn.microseconds > LONGEST_HOLD_US)
		return -EINVAL;
	turn.ticket = atomic_inc_return(&arrivals);
	turn.alone = atomic_inc_return(&present) == 1;
	turn.sleeps = current->nvcsw;
	turn.asked = ktime_get_ns();
	error = take_turn(container_of(file, struct lock_file, file)->kind, &turn);
	atomic_dec(&present);
	return error ? error : size;
}

static ssize_t stats_show(struct kobject *kobj, struct kobj_attribute *file, char *text)
{
	return sysfs_emit(
		text, "spun_ns_0 %lld\nspun_ns_1 %lld\nspinlock %ld\nrwlock %ld\nsemaphore %ld\n",
		atomic64_read(&spun_ns[0]), atomic64_read(&spun_ns[1]), (long)&first_lock,
		(long)&second_lock, (long)&third_lock);
}

static struct lock_file spinlock_file = {__ATTR(spinlock, 0200, NULL, hold), SPINLOCK};
static struct lock_file rwlock_file = {__ATTR(rwlock, 0200, NULL, hold), RWLOCK};
static struct lock_file semaphore_file = {__ATTR(semaphore, 0200, NULL, hold), SEMAPHORE};
static struct kobj_attribute stats_file = __ATTR_RO_MODE(stats, 0400);

static struct attribute *files[] = {&spinlock_file.file.attr, &rwlock_file.file.attr,
				    &semaphore_file.file.attr, &stats_file.attr, NULL};
static const struct attribute_group group = {.attrs = files};

static int __init patlab_lock_init(void)
{
	return open_folder(&group);
}

static void __exit patlab_lock_exit(void)
{
	close_folder(&group);
}

module_init(patlab_lock_init);
module_exit(patlab_lock_exit);
MODULE_DESCRIPTION("Holds a spinlock, an rwlock or a semaphore on request");
MODULE_LICENSE("GPL");
