/*-------------------------------------------------------------------------
 *
 * connection.h
 *	  The worker's libpq connection, on which every step has a deadline.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_CONNECTION_H
#define LEAF_CONNECTION_H

#define MAX_QUERY_PARAMS 8

/* A statement that returns one row */
typedef struct RemoteQuery
{
	const char *sql;
	int			count;
	Oid			types[MAX_QUERY_PARAMS];
	const char *values[MAX_QUERY_PARAMS];
} RemoteQuery;

extern bool connection_open(const char *conninfo);
extern int	connection_timeout_ms(void);
extern char **connection_query(const RemoteQuery *query);
extern void connection_fail(const char *message, const char *hint);

#endif							/* LEAF_CONNECTION_H */
