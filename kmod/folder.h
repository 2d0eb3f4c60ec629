/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PATLAB_FOLDER_H
#define PATLAB_FOLDER_H

#include <linux/kobject.h>
#include <linux/sysfs.h>

/* The module's files, in /sys/kernel/MODULE. */
static struct kobject *folder;

static inline int open_folder(const struct attribute_group *group)
{
	int error;

	folder = kobject_create_and_add(KBUILD_MODNAME, kernel_kobj);
	if (!folder)
		return -ENOMEM;
	error = sysfs_create_group(folder, group);
	if (error)
		kobject_put(folder);
	return error;
}

/* Waits for commands that are still running. */
static inline void close_folder(const struct attribute_group *group)
{
	sysfs_remove_group(folder, group);
	kobject_put(folder);
}

#endif
