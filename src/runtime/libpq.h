/*-------------------------------------------------------------------------
 *
 * libpq.h
 *	  libpq, loaded when it is first needed.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_LIBPQ_H
#define LEAF_LIBPQ_H

#include "libpq-fe.h"

#define LIBPQ_FUNCTIONS(X) \
	X(clear) X(connectPoll) X(connectStartParams) X(conninfoFree) X(conninfoParse) \
	X(consumeInput) X(errorMessage) X(finish) X(flush) X(getisnull) \
	X(getResult) X(getvalue) X(host) X(isBusy) X(nfields) \
	X(ntuples) X(port) X(resultErrorField) X(resultStatus) X(sendQueryParams) \
	X(setnonblocking) X(setNoticeProcessor) X(socket) X(status)

#define LIBPQ_FIELD(name) __typeof__(PQ##name) *(name);

/* libpq()->finish() is PQfinish(), and so on. */
typedef struct Libpq
{
	LIBPQ_FUNCTIONS(LIBPQ_FIELD)
} Libpq;

extern const Libpq *libpq(void);

#endif							/* LEAF_LIBPQ_H */
