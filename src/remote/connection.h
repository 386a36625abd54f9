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
extern void connection_refuse_reply(const char *problem) __attribute__((noreturn));
extern void connection_close(void);
extern void connection_fail(const char *message, const char *hint) __attribute__((noreturn));

#endif							/* LEAF_CONNECTION_H */
