// SPDX-License-Identifier: GPL-2.0
/*
 * Holds physical pages, in blocks or scattered, when told to through /sys/kernel/patlab_pages:
 *
 *   take     MIB     Takes blocks until only this much memory is available.
 *   scatter  PAGES   Takes every free block, and frees every other run of 1, 2, 4 or 8 pages.
 *   request  ORDER   Asks for 2^ORDER contiguous pages without waiting, as a driver would.
 *   release  1       Gives everything back.
 *   stats            Reads the pages held, and the requests made and failed.
 *
 * It never reclaims, so it cannot set off the OOM killer itself.
 */
#include <linux/gfp.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>

#include "folder.h"

/* The smallest order that the kernel calls costly. Scattering leaves smaller ones to others. */
#define BLOCK_ORDER (PAGE_ALLOC_COSTLY_ORDER + 1)
#define BLOCK_PAGES (1U << BLOCK_ORDER)
#define LARGEST_ORDER 10
#define PAGES_PER_MIB (1UL << (20 - PAGE_SHIFT))
#define FLOOR_MIB 16
#define GFP_AT_ONCE (__GFP_NOWARN | __GFP_NOMEMALLOC)

static unsigned int max_percent = 99;
module_param(max_percent, uint, 0444);
MODULE_PARM_DESC(max_percent, "The most that it holds, in percent of all memory (1 to 99)");

static DEFINE_MUTEX(lock);
static LIST_HEAD(held); /* Of first pages, each with its block's order in its private field. */
static unsigned long held_pages, requests, failures;

static bool may_take(unsigned int order, unsigned long leave_mib)
{
	long pages = 1L << order;

	return held_pages + pages <= totalram_pages() / 100 * max_percent &&
	       si_mem_available() - pages >= (long)(leave_mib * PAGES_PER_MIB);
}

static void hold(struct page *page, unsigned int order)
{
	set_page_private(page, order);
	list_add(&page->lru, &held);
	held_pages += 1UL << order;
}

static struct page *next_block(unsigned long leave_mib)
{
	cond_resched();
	if (fatal_signal_pending(current) || !may_take(BLOCK_ORDER, leave_mib))
		return NULL;
	return alloc_pages(GFP_AT_ONCE, BLOCK_ORDER);
}

static int take(unsigned int leave_mib)
{
	struct page *block;

	if (leave_mib < FLOOR_MIB)
		return -EINVAL;
	while ((block = next_block(leave_mib)))
		hold(block, BLOCK_ORDER);
	return 0;
}

static int scatter(unsigned int run)
{
	struct page *block;
	unsigned int i;

	if (!is_power_of_2(run) || run >= BLOCK_PAGES)
		return -EINVAL;
	while ((block = next_block(FLOOR_MIB))) {
		split_page(block, BLOCK_ORDER);
		for (i = 0; i < BLOCK_PAGES; i++) {
			if (i & run)
				__free_page(block + i);
			else
				hold(block + i, 0);
		}
	}
	return 0;
}

static int request(unsigned int order)
{
	struct page *block;

	if (order > LARGEST_ORDER)
		return -EINVAL;
	if (!may_take(order, FLOOR_MIB))
		return -ENOSPC;
	block = alloc_pages(GFP_AT_ONCE, order);
	requests++;
	if (block)
		hold(block, order);
	else
		failures++;
	return 0;
}

static int release(unsigned int confirmed)
{
	struct page *page, *next;

	if (confirmed != 1)
		return -EINVAL;
	list_for_each_entry_safe(page, next, &held, lru) {
		unsigned int order = page_private(page);

		list_del(&page->lru);
		set_page_private(page, 0);
		__free_pages(page, order);
		cond_resched();
	}
	held_pages = requests = failures = 0;
	return 0;
}

struct command {
	struct kobj_attribute file;
	int (*run)(unsigned int argument);
};

static ssize_t run_command(struct kobject *kobj, struct kobj_attribute *file, const char *text,
			   size_t size)
{
	unsigned int argument;
	int error = kstrtouint(text, 10, &argument);

	if (error)
		return error;
	mutex_lock(&lock);
	error = container_of(file, struct command, file)->run(argument);
	mutex_unlock(&lock);
	return error ? error : size;
}

static ssize_t stats_show(struct kobject *kobj, struct kobj_attribute *file, char *text)
{
	ssize_t size;

	mutex_lock(&lock);
	size = sysfs_emit(text, "held_pages %lu\nrequests %lu\nfailures %lu\n", held_pages,
			  requests, failures);
	mutex_unlock(&lock);
	return size;
}

static struct command take_command = {__ATTR(take, 0200, NULL, run_command), take};
static struct command scatter_command = {__ATTR(scatter, 0200, NULL, run_command), scatter};
static struct command request_command = {__ATTR(request, 0200, NULL, run_command), request};
static struct command release_command = {__ATTR(release, 0200, NULL, run_command), release};
static struct kobj_attribute stats_file = __ATTR_RO(stats);

static struct attribute *files[] = {
	&take_command.file.attr,    &scatter_command.file.attr, &request_command.file.attr,
	&release_command.file.attr, &stats_file.attr,		NULL,
};
static const struct attribute_group group = {.attrs = files};

static int __init pages_init(void)
{
	if (max_percent < 1 || max_percent > 99)
		return -EINVAL;
	return open_folder(&group);
}

static void __exit pages_exit(void)
{
	close_folder(&group);
	release(1);
}

module_init(pages_init);
module_exit(pages_exit);
MODULE_DESCRIPTION("Holds and scatters physical pages on request");
MODULE_LICENSE("GPL");
