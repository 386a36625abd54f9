/*-------------------------------------------------------------------------
 *
 * remote.h
 *	  What a node says to its allocator.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_REMOTE_H
#define LEAF_REMOTE_H

#include "request/request.h"
#include "store/store.h"

/* ----------
 * What a node's worker says to its allocator (client.c)
 * ----------
 */

/* One of several ranges to ask for, and where its reservation goes */
typedef struct RemoteRange
{
	const char *tag;
	const RangeRequest *ask;
	Reservation *reservation;
} RemoteRange;

extern bool allocator_connect(const char *conninfo, uint64 allocator_id);
extern const char *allocator_schema(void);
extern Reservation allocator_reserve(const char *tag, const RangeRequest *ask);
extern void allocator_reserve_together(RemoteRange *ranges, int count);
extern bool allocator_create_scope(const char *tag, int parent_length);
extern bool allocator_inspect(const char *tag, int64 *max_id);
extern bool allocator_advance(const char *tag, const TagSpec *spec, bool may_create);
extern TagGrants *allocator_grants(const char *tag);
extern Lease allocator_lease(const char *node, const LeaseRequest *ask);

/* ----------
 * The libpq connection to the allocator, on which every step has a deadline (connection.c)
 * ----------
 */

#define MAX_QUERY_PARAMS 8

/* A statement and its parameters */
typedef struct RemoteQuery
{
	const char *sql;
	int			count;
	Oid			types[MAX_QUERY_PARAMS];
	const char *values[MAX_QUERY_PARAMS];
} RemoteQuery;

extern bool connection_open(const char *conninfo);
extern int	connection_timeout_ms(void);
extern char **connection_query(const RemoteQuery *query, int rows, int columns);
extern char **connection_query_rows(const RemoteQuery *query, int *rows, int columns);
extern void connection_refuse_reply(const char *problem) __attribute__((noreturn));
extern void connection_close(void);
extern void connection_fail(const char *message, const char *hint) __attribute__((noreturn));

/* For a value that connection_query() has returned */
static inline bool
value_is_true(const char *value)
{
	return value != NULL && strcmp(value, "t") == 0;
}

#endif							/* LEAF_REMOTE_H */
