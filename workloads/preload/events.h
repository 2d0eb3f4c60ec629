// The tracepoint provider. LTTng-UST reads this file several times, hence the unusual guard.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER patlab
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "preload/events.h"

#if !defined(PATLAB_PRELOAD_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define PATLAB_PRELOAD_EVENTS_H

#include <lttng/tracepoint.h>

#include <cstdint>

// clang-format off
#define PATLAB_ADDRESS(name) lttng_ust_field_integer_hex(uintptr_t, name, reinterpret_cast<uintptr_t>(name))

LTTNG_UST_TRACEPOINT_EVENT_CLASS(patlab, request,
  LTTNG_UST_TP_ARGS(const volatile void*, lock, const void*, site, int, kind),
  LTTNG_UST_TP_FIELDS(PATLAB_ADDRESS(lock) PATLAB_ADDRESS(site) lttng_ust_field_integer(uint8_t, kind, kind)))

#define PATLAB_REQUEST(name) LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(patlab, request, patlab, name, \
  LTTNG_UST_TP_ARGS(const volatile void*, lock, const void*, site, int, kind))

PATLAB_REQUEST(lock_wait)
PATLAB_REQUEST(lock_acquire)
PATLAB_REQUEST(lock_give_up)
PATLAB_REQUEST(cond_return)
PATLAB_REQUEST(pace)

LTTNG_UST_TRACEPOINT_EVENT(patlab, lock_busy,
  LTTNG_UST_TP_ARGS(const volatile void*, lock, const void*, site, int, kind, uint32_t, tries),
  LTTNG_UST_TP_FIELDS(PATLAB_ADDRESS(lock) PATLAB_ADDRESS(site) lttng_ust_field_integer(uint8_t, kind, kind)
                      lttng_ust_field_integer(uint32_t, tries, tries)))

LTTNG_UST_TRACEPOINT_EVENT(patlab, lock_release,
  LTTNG_UST_TP_ARGS(const volatile void*, lock),
  LTTNG_UST_TP_FIELDS(PATLAB_ADDRESS(lock)))

LTTNG_UST_TRACEPOINT_EVENT(patlab, lock_destroy,
  LTTNG_UST_TP_ARGS(const volatile void*, lock),
  LTTNG_UST_TP_FIELDS(PATLAB_ADDRESS(lock)))

LTTNG_UST_TRACEPOINT_EVENT(patlab, cond_wait,
  LTTNG_UST_TP_ARGS(const void*, lock, const void*, site, const void*, cond),
  LTTNG_UST_TP_FIELDS(PATLAB_ADDRESS(lock) PATLAB_ADDRESS(site) PATLAB_ADDRESS(cond)))

LTTNG_UST_TRACEPOINT_EVENT(patlab, alloc,
  LTTNG_UST_TP_ARGS(const void*, ptr, size_t, size, const void*, site),
  LTTNG_UST_TP_FIELDS(PATLAB_ADDRESS(ptr) lttng_ust_field_integer(size_t, size, size) PATLAB_ADDRESS(site)))

LTTNG_UST_TRACEPOINT_EVENT(patlab, free,
  LTTNG_UST_TP_ARGS(const void*, ptr),
  LTTNG_UST_TP_FIELDS(PATLAB_ADDRESS(ptr)))

LTTNG_UST_TRACEPOINT_EVENT(patlab, process_start,
  LTTNG_UST_TP_ARGS(int, forked),
  LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint8_t, forked, forked)))
// clang-format on

#endif

#include <lttng/tracepoint-event.h>
