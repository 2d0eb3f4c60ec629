// SPDX-License-Identifier: GPL-2.0
/*
 * A driver with no device, whose calls take as long as they are told through
 * /sys/kernel/patlab_screen:
 *
 *   submit, flip  MICROSECONDS  Polls for this long, as if for the device to be ready.
 *
 * A write lasts 100 ms at most, can be preempted, and leaves nothing behind.
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/sched.h>

#include "folder.h"

#define LONGEST_POLL_US 100000

static __always_inline ssize_t poll_device(const char *text, size_t size)
{
	u64 begin = ktime_get_ns();
	unsigned int microseconds;
	int error = kstrtouint(text, 10, &microseconds);

	if (error)
		return error;
	if (microseconds > LONGEST_POLL_US)
		return -EINVAL;
	while (ktime_get_ns() - begin < (u64)microseconds * NSEC_PER_USEC)
		cond_resched();
	return size;
}

/* The attribute keeps the compiler from making one function of the two. */
static __attribute__((no_icf)) ssize_t submit_store(struct kobject *kobj,
						    struct kobj_attribute *file, const char *text,
						    size_t size)
{
	return poll_device(text, size);
}

static __attribute__((no_icf)) ssize_t flip_store(struct kobject *kobj, struct kobj_attribute *file,
						  const char *text, size_t size)
{
	return poll_device(text, size);
}

static struct kobj_attribute submit_file = __ATTR_WO(submit);
static struct kobj_attribute flip_file = __ATTR_WO(flip);

static struct attribute *files[] = {&submit_file.attr, &flip_file.attr, NULL};
static const struct attribute_group group = {.attrs = files};

static int __init patlab_screen_init(void)
{
	return open_folder(&group);
}

static void __exit patlab_screen_exit(void)
{
	close_folder(&group);
}

module_init(patlab_screen_init);
module_exit(patlab_screen_exit);
MODULE_DESCRIPTION("A driver whose calls take as long as they are told");
MODULE_LICENSE("GPL");
