/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What the files of format/ share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_FORMAT_PRIVATE_H
#define LEAF_FORMAT_PRIVATE_H

#include "fmgr.h"
#include "port/pg_bswap.h"
#include "utils/uuid.h"

#include "arith/arith.h"

static inline Datum
uuid_datum(UuidHalves halves)
{
	pg_uuid_t  *uuid = palloc(sizeof(pg_uuid_t));
	uint64		words[] = {pg_hton64(halves.high), pg_hton64(halves.low)};

	memcpy(uuid->data, words, UUID_LEN);
	return UUIDPGetDatum(uuid);
}

static inline UuidHalves
uuid_halves(const pg_uuid_t *uuid)
{
	uint64		words[2];

	memcpy(words, uuid->data, UUID_LEN);
	return (UuidHalves) {pg_ntoh64(words[0]), pg_ntoh64(words[1])};
}

#endif							/* LEAF_FORMAT_PRIVATE_H */
