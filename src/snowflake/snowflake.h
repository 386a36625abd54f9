/*-------------------------------------------------------------------------
 *
 * snowflake.h
 *	  Snowflake layouts, and the generator with its horizon and its lease.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_SNOWFLAKE_H
#define LEAF_SNOWFLAKE_H

#include "fmgr.h"

#include "arith/arith.h"
#include "request/request.h"
#include "runtime/runtime.h"

/* ----------
 * Layouts as values of the SQL type snowflake_layout (layout_type.c)
 * ----------
 */

#define PG_GETARG_LAYOUT(n) ((const Layout *) PG_GETARG_POINTER(n))

extern char *layout_to_cstring(const Layout *layout);

/* ----------
 * The stored time that no snowflake ID of a database has reached (horizon.c)
 * ----------
 */

extern void horizon_replace(void);

/* ----------
 * A node's lease on a worker ID (lease.c)
 * ----------
 */

/* For backends */
extern bool lease_fetch(TimeBounds *bounds);
extern char *lease_last_error(void);

/* For the worker */
extern bool lease_suffices(const Request *request);
extern LeaseRequest lease_complete_request(const Request *request);
extern void lease_note_error(const char *message);
extern void lease_install(const Request *request, const Lease *lease);

/* ----------
 * What the snowflake generator tells others (generator.c)
 * ----------
 */

/* What snowflake_next_id() last returned in this process; at first -1 */
extern int64 snowflake_last_id;

#endif							/* LEAF_SNOWFLAKE_H */
