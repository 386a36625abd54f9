/*-------------------------------------------------------------------------
 *
 * connection.c
 *	  The libpq connection to the allocator, on which every step has a deadline.
 *
 * As a rule it is the worker's; a backend opens its own to join or to attach.
 *
 * At a deadline we disconnect and never cancel: whatever the allocator did with
 * the request is then a gap, and we need not know.  After a failure, requests
 * are turned down with the same message for a growing while, so that an outage
 * costs neither side a storm of connections.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "mb/pg_wchar.h"
#include "storage/latch.h"
#include "utils/memutils.h"

#include "remote/remote.h"
#include "request/request.h"
#include "runtime/libpq.h"
#include "runtime/runtime.h"

#define DEFAULT_TIMEOUT_MS 3000
#define MIN_BACKOFF_MS 50
#define MAX_BACKOFF_MS 1000

/* More than libpq has options */
#define MAX_OPTIONS 128

typedef struct Options
{
	bool		is_balanced;	/* load_balance_hosts is "random" */
	int			count;
	const char *keywords[MAX_OPTIONS + 1];
	const char *values[MAX_OPTIONS + 1];
} Options;

static PGconn *connection;
static PGresult *result;		/* kept here so that an error cannot leak it */
static char *current_conninfo;
static int	timeout_ms;

/* The last failure */
static char failure_message[REPLY_TEXT_SIZE];
static char failure_hint[REPLY_TEXT_SIZE];
static int64 retry_at;
static int64 backoff_ms;

void
connection_close(void)
{
	if (connection != NULL)
		libpq()->finish(connection);
	connection = NULL;
}

static void repeat_failure(void) __attribute__((noreturn));

static void
repeat_failure(void)
{
	ereport(ERROR,
			errcode(ERRCODE_LEAF_UNAVAILABLE),
			errmsg_internal("%s", failure_message),
			failure_hint[0] ? errhint("%s", failure_hint) : 0);
}

/* Disconnect and raise an error; the next attempt starts with another host. */
void
connection_fail(const char *message, const char *hint)
{
	reply_set_text(failure_message, message);
	reply_set_text(failure_hint, hint);
	connection_close();
	leaf_database->allocator_host++;

	/* A failure long after the last begins a new outage. */
	if (steady_clock_ms() - retry_at > MAX_BACKOFF_MS)
		backoff_ms = 0;
	backoff_ms = Min(Max(backoff_ms * 2, MIN_BACKOFF_MS), MAX_BACKOFF_MS);
	retry_at = steady_clock_ms() + backoff_ms;
	repeat_failure();
}

/* What libpq has to say, on one line, less its indented advice. */
static char *
libpq_message(void)
{
	char	   *message = pstrdup(libpq()->errorMessage(connection));
	StringInfoData joined;

	initStringInfo(&joined);
	for (const char *line = strtok(message, "\n"); line != NULL; line = strtok(NULL, "\n"))
	{
		if (line[0] != '\t')
			appendStringInfo(&joined, "%s%s", joined.len > 0 ? "; " : "", line);
	}
	return joined.data;
}

static void
ignore_notice(void *arg, const char *message)
{
}

/* Of two options with the same keyword, the later wins. */
static void
add_option(Options *options, const char *keyword, const char *value)
{
	if (options->count == MAX_OPTIONS)
		elog(ERROR, "too many connection options");
	options->keywords[options->count] = pstrdup(keyword);
	options->values[options->count++] = pstrdup(value);
}

static int
count_items(const char *list)
{
	int			count = 1;

	for (; *list != '\0'; list++)
	{
		if (*list == ',')
			count++;
	}
	return count;
}

/* One item of a comma-separated list, which wraps around. */
static char *
pick_item(const char *list, uint32 position)
{
	for (position %= count_items(list); position > 0; position--)
		list += strcspn(list, ",") + 1;
	return pnstrdup(list, strcspn(list, ","));
}

/*
 * The options for one host of a list, which wraps around; the result is the
 * length of the list.  In non-blocking mode libpq would wait forever at a
 * host that accepts and then says nothing, so we walk the list ourselves.
 */
static int
options_for_host(Options *options, uint32 host)
{
	PQconninfoOption *parsed = libpq()->conninfoParse(current_conninfo, NULL);
	int			hosts = 1;

	*options = (Options) {0};
	add_option(options, "fallback_application_name", "leaf");
	add_option(options, "target_session_attrs", "primary");
	timeout_ms = DEFAULT_TIMEOUT_MS;

	for (const PQconninfoOption *option = parsed; option && option->keyword; option++)
	{
		const char *keyword = option->keyword;
		const char *value = option->val;

		if (value == NULL)
			continue;
		if (strcmp(keyword, "host") == 0 || strcmp(keyword, "hostaddr") == 0 || strcmp(keyword, "port") == 0)
		{
			hosts = Max(hosts, count_items(value));
			value = pick_item(value, host);
		}
		else if (strcmp(keyword, "connect_timeout") == 0 && strtol(value, NULL, 10) > 0)
			timeout_ms = (int) Min(strtol(value, NULL, 10), PG_INT32_MAX / 1000) * 1000;
		else if (strcmp(keyword, "load_balance_hosts") == 0)
			options->is_balanced = strcmp(value, "random") == 0;
		add_option(options, keyword, value);
	}
	libpq()->conninfoFree(parsed);

	add_option(options, "client_encoding", GetDatabaseEncodingName());
	return hosts;
}

/* Connect, or return why not. */
static const char *
try_host(const Options *options)
{
	int64		deadline = steady_clock_ms() + timeout_ms;
	PostgresPollingStatusType status = PGRES_POLLING_WRITING;

	connection = libpq()->connectStartParams(options->keywords, options->values, false);
	libpq()->setNoticeProcessor(connection, ignore_notice, NULL);
	while (status != PGRES_POLLING_OK)
	{
		if (libpq()->status(connection) == CONNECTION_BAD)
			return libpq_message();
		if (!sleep_on_socket(libpq()->socket(connection),
							 status == PGRES_POLLING_READING ? WL_SOCKET_READABLE : WL_SOCKET_WRITEABLE,
							 deadline))
			return psprintf("host \"%s\", port %s did not answer within %d ms",
							libpq()->host(connection), libpq()->port(connection), timeout_ms);
		status = libpq()->connectPoll(connection);
	}
	return libpq()->setnonblocking(connection, true) == 0 ? NULL : libpq_message();
}

static void
try_all_hosts(void)
{
	StringInfoData problems;
	Options		options;
	int			hosts = options_for_host(&options, 0);

	if (options.is_balanced)
		leaf_database->allocator_host = pg_prng_uint32(&pg_global_prng_state);

	initStringInfo(&problems);
	for (int i = 0; i < hosts; i++)
	{
		const char *problem;

		options_for_host(&options, leaf_database->allocator_host);
		if ((problem = try_host(&options)) == NULL)
			return;

		appendStringInfo(&problems, "%s%s", i > 0 ? "; " : "", problem);
		connection_close();
		leaf_database->allocator_host++;
	}
	connection_fail(psprintf("could not connect to the allocator: %s", problems.data), NULL);
}

/* Make sure of a connection, and say whether it is a new one. */
bool
connection_open(const char *conninfo)
{
	if (current_conninfo == NULL || strcmp(current_conninfo, conninfo) != 0)
	{
		char	   *previous = current_conninfo;

		connection_close();
		retry_at = backoff_ms = 0;
		current_conninfo = MemoryContextStrdup(TopMemoryContext, conninfo);
		if (previous != NULL)
			pfree(previous);
	}

	if (connection != NULL)
		return false;
	if (steady_clock_ms() < retry_at)
		repeat_failure();
	try_all_hosts();
	return true;
}

/* How long connection_query() waits. */
int
connection_timeout_ms(void)
{
	return timeout_ms;
}

static void
report_lost_connection(void)
{
	connection_fail(psprintf("lost the connection to the allocator: %s", libpq_message()), NULL);
}

static PGresult *
await_result(int64 deadline)
{
	int			unsent;

	while ((unsent = libpq()->flush(connection)) != 0 || libpq()->isBusy(connection))
	{
		if (unsent < 0)
			report_lost_connection();
		if (!sleep_on_socket(libpq()->socket(connection),
							 WL_SOCKET_READABLE | (unsent ? WL_SOCKET_WRITEABLE : 0), deadline))
			connection_fail(psprintf("the allocator did not answer within %d ms", timeout_ms), NULL);
		if (!libpq()->consumeInput(connection))
			report_lost_connection();
	}
	return libpq()->getResult(connection);
}

/*
 * Is this an error about one request, as against a broken set-up?  A data
 * exception is one, be it only a tag that the allocator's encoding cannot hold.
 */
static bool
concerns_one_request(int sqlerrcode)
{
	return sqlerrcode == ERRCODE_LEAF_UNAVAILABLE ||
		sqlerrcode == ERRCODE_UNDEFINED_OBJECT ||
		ERRCODE_TO_CATEGORY(sqlerrcode) == ERRCODE_DATA_EXCEPTION ||
		sqlerrcode == ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE ||
		sqlerrcode == ERRCODE_FEATURE_NOT_SUPPORTED;
}

static void
report_remote_error(void)
{
	const char *state = libpq()->resultErrorField(result, PG_DIAG_SQLSTATE);
	const char *primary = libpq()->resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	const char *detail = libpq()->resultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
	const char *hint = libpq()->resultErrorField(result, PG_DIAG_MESSAGE_HINT);
	int			code = state && strlen(state) == 5 ? MAKE_SQLSTATE(state[0], state[1], state[2], state[3], state[4]) : 0;
	const char *message = psprintf("on the allocator, %s", primary ? primary : libpq_message());

	if (!concerns_one_request(code))
		connection_fail(message, code == ERRCODE_INSUFFICIENT_PRIVILEGE ?
						"If the allocator has moved, call leaf_join() with its new address; letting nodes into the old one repeats IDs. Otherwise call leaf_grant_node() there for this node's login." : hint);

	ereport(ERROR,
			errcode(code),
			errmsg_internal("%s", message),
			detail ? errdetail_internal("%s", detail) : 0,
			hint ? errhint("%s", hint) : 0);
}

void
connection_refuse_reply(const char *problem)
{
	connection_fail(psprintf("the allocator's reply is malformed: %s", problem), NULL);
}

/* Run a query to its very end. */
static void
run_query(const RemoteQuery *query)
{
	int64		deadline = steady_clock_ms() + timeout_ms;
	PGresult   *next;

	if (!libpq()->sendQueryParams(connection, query->sql, query->count, query->types, query->values,
								  NULL, NULL, 0))
		report_lost_connection();

	/* An error may follow the row, so the last result is the one to trust. */
	do
	{
		next = await_result(deadline);
		if (next != NULL)
		{
			libpq()->clear(result);
			result = next;
		}
	} while (next != NULL);

	if (libpq()->resultStatus(result) != PGRES_TUPLES_OK)
		report_remote_error();
}

static char **
result_values(int rows, int columns)
{
	char	  **values;

	if (libpq()->ntuples(result) != rows || libpq()->nfields(result) != columns)
		connection_refuse_reply(psprintf("it has %d rows of %d columns, not %d of %d",
										 libpq()->ntuples(result), libpq()->nfields(result), rows, columns));

	values = palloc(sizeof(char *) * rows * columns);
	for (int i = 0; i < rows * columns; i++)
		values[i] = libpq()->getisnull(result, i / columns, i % columns) ? NULL : pstrdup(libpq()->getvalue(result, i / columns, i % columns));
	return values;
}

/* A query's values, row by row; a null becomes NULL. */
char	  **
connection_query(const RemoteQuery *query, int rows, int columns)
{
	run_query(query);
	return result_values(rows, columns);
}

/* The same for any number of rows */
char	  **
connection_query_rows(const RemoteQuery *query, int *rows, int columns)
{
	run_query(query);
	*rows = libpq()->ntuples(result);
	return result_values(*rows, columns);
}
