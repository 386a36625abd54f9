/*-------------------------------------------------------------------------
 *
 * attach.h
 *	  Sequences that stay, each confined to a block of a tag.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_ATTACH_H
#define LEAF_ATTACH_H

#include "catalog/pg_sequence.h"

#include "arith/arith.h"
#include "schema/schema.h"

/* ----------
 * What the catalogs say of a sequence and its block (block.c)
 * ----------
 */

typedef enum Confinement
{
	UNCONFINED,
	CONFINED_ELSEWHERE,			/* its block may be in use in another database */
	CONFINED,
} Confinement;

typedef struct UserSequence
{
	Oid			relid;
	FormData_pg_sequence options;
	List	   *columns;		/* those known to store its values */
	Column	   *home;			/* the one that stands for it, or NULL */
	char	   *tag;			/* of its next block */

	Confinement confinement;
	IdRange		block;			/* if UNCONFINED, the recorded one, if any */
	char	   *recorded_tag;	/* of the last block that it was given here */
} UserSequence;

/* NULL or left out: what is temporary, an extension's, or dropped meanwhile */
extern UserSequence *user_sequence_read(Oid relid);
extern List *user_sequences(void);

extern bool user_sequences_are_readable(void);
extern bool block_count_used(const UserSequence *sequence, bool wait, int64 *used);

/* old_sequence.c */
extern List *sequences_of(const List *columns);

#endif							/* LEAF_ATTACH_H */
