// SPDX-License-Identifier: GPL-2.0
/*
 * Polls an imaginary device for so many MICROSECONDS, when they are written to a file in
 * /sys/kernel/patlab_busy:
 *
 *   masked    Under a spinlock, with interrupts off.
 *   pinned    Under the spinlock, with interrupts on but preemption off.
 *   yielding  With both on.
 *   stats     Reads the number of polls that ran with interrupts off.
 *
 * A poll takes 50 ms at most, and writers take turns asleep, so none spins behind another.
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "folder.h"

#define LONGEST_POLL_US 50000
#define MOST_SAME_READINGS 10000

enum manner { MASKED, PINNED, YIELDING };

static DEFINE_MUTEX(turn);
static DEFINE_SPINLOCK(device_lock);
static unsigned long masked_polls;

/* A clock that the tick drives stands still while interrupts are off, which ends the poll too. */
static void poll_device(unsigned int microseconds, bool yields)
{
	u64 now = ktime_get_ns();
	u64 end = now + (u64)microseconds * NSEC_PER_USEC;
	unsigned int same_readings = 0;

	if (microseconds && irqs_disabled())
		WRITE_ONCE(masked_polls, masked_polls + 1);
	while (now < end && same_readings < MOST_SAME_READINGS) {
		u64 before = now;

		if (yields)
			cond_resched();
		now = ktime_get_ns();
		same_readings = now == before ? same_readings + 1 : 0;
	}
}

static noinline int serve_device(enum manner manner, unsigned int microseconds)
{
	unsigned long flags;

	if (mutex_lock_killable(&turn))
		return -EINTR;
	switch (manner) {
	case MASKED:
		spin_lock_irqsave(&device_lock, flags);
		poll_device(microseconds, false);
		spin_unlock_irqrestore(&device_lock, flags);
		break;
	case PINNED:
		spin_lock(&device_lock);
		poll_device(microseconds, false);
		spin_unlock(&device_lock);
		break;
	case YIELDING:
		poll_device(microseconds, true);
		break;
	}
	mutex_unlock(&turn);
	return 0;
}

struct poll_file {
	struct kobj_attribute file;
	enum manner manner;
};

static ssize_t command(struct kobject *kobj, struct kobj_attribute *file, const char *text,
		       size_t size)
{
	unsigned int microseconds;
	int error = kstrtouint(text, 10, &microseconds);

	if (error)
		return error;
	if (microseconds > LONGEST_POLL_US)
		return -EINVAL;
	error = serve_device(container_of(file, struct poll_file, file)->manner, microseconds);
	return error ? error : size;
}

static ssize_t stats_show(struct kobject *kobj, struct kobj_attribute *file, char *text)
{
	return sysfs_emit(text, "masked_polls %lu\n", READ_ONCE(masked_polls));
}

static struct poll_file masked_file = {__ATTR(masked, 0200, NULL, command), MASKED};
static struct poll_file pinned_file = {__ATTR(pinned, 0200, NULL, command), PINNED};
static struct poll_file yielding_file = {__ATTR(yielding, 0200, NULL, command), YIELDING};
static struct kobj_attribute stats_file = __ATTR_RO_MODE(stats, 0400);

static struct attribute *files[] = {&masked_file.file.attr, &pinned_file.file.attr,
				    &yielding_file.file.attr, &stats_file.attr, NULL};
static const struct attribute_group group = {.attrs = files};

static int __init patlab_busy_init(void)
{
	return open_folder(&group);
}

static void __exit patlab_busy_exit(void)
{
	close_folder(&group);
}

module_init(patlab_busy_init);
module_exit(patlab_busy_exit);
MODULE_DESCRIPTION("Keeps a CPU busy on request, with interrupts or preemption off");
MODULE_LICENSE("GPL");
