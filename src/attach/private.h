/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What attach and detach share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_ATTACH_PRIVATE_H
#define LEAF_ATTACH_PRIVATE_H

#include "catalog/pg_sequence.h"
#include "fmgr.h"
#include "nodes/pg_list.h"

#include "attach/attach.h"
#include "cluster/cluster.h"
#include "schema/schema.h"
#include "store/store.h"

/* ----------
 * Making a generator the default of a column and its family (attach.c)
 * ----------
 */

typedef struct Attach
{
	/* What is asked; a NULL tag is replaced by the one chosen */
	Draw		draw;
	bool		on_node;
	bool		is_bulk;		/* refuse what would only be warned of */
	bool		was_undone;		/* the column has drawn so before */
	bool		dry_run;		/* check, with weak locks, and change nothing */

	/* Filled in as the work goes on */
	Column	   *root;			/* the one named, or that of its partitioned
								 * table */
	List	   *columns;		/* sorted, and as they were before */
	List	   *sequences;
	List	   *sequence_users; /* OIDs of roles */
	bool		tag_is_new;		/* in this database */
} Attach;

static inline LOCKMODE
attach_lock_mode(const Attach *attach)
{
	return attach->dry_run ? AccessShareLock : AccessExclusiveLock;
}

/* The generator "sequence" leaves a column with none of ours. */
static inline bool
keeps_sequence(const Draw *draw)
{
	return draw->generator == GENERATOR_NONE;
}

/* Citus refuses to distribute a table that has a trigger. */
static inline bool
attach_all_follows(void)
{
	return !citus_is_installed();
}

extern Draw attach_read_draw(FunctionCallInfo fcinfo, int generator_arg, int tag_arg, int layout_arg);
extern void attach_open(Attach *attach, Oid relid, const char *name);
extern void attach_column(Attach *attach);

/* checks.c */
extern void attach_check_types(const Attach *attach);
extern void attach_check_workers(const Attach *attach);
extern void attach_check_outside_extensions(const Attach *attach);
extern void attach_check_sequence_rights(const Attach *attach);
extern void attach_check_strays(const Attach *attach, int64 stored, int64 drawn);
extern void attach_check_width(const Attach *attach);
extern void attach_check_layout_ahead(const Layout *layout, int64 highest);

/* citus.c */
extern void citus_prepare_columns(const List *columns);
extern void citus_check_sequence_start(const List *columns, int64 highest);

/* losses.c */
extern void attach_report_defaults(const Attach *attach);
extern void attach_report_sequence(const Attach *attach, Oid sequence);

/* tag.c */
extern void attach_prepare_tag(Attach *attach, int64 highest);

/* ----------
 * Moving columns from a generator back to a sequence (detach.c)
 * ----------
 */

typedef struct Detach
{
	Draw		draw;			/* what the columns drew from */
	Column	   *root;			/* the one named, or that of its partitioned
								 * table */
	List	   *columns;		/* sorted */
} Detach;

extern List *columns_stop_following(const List *columns);
extern void detach_open(Detach *detach, Oid relid, const char *name);
extern Oid	detach_column(const Detach *detach);

/* new_sequence.c */
extern Oid	sequence_create_for(const List *columns, const Column *preferred, int64 highest);

/* ----------
 * Confining sequences to blocks (confine.c)
 * ----------
 */

typedef struct Confine
{
	bool		on_node;
	bool		is_bulk;
	bool		dry_run;
	bool		renew;			/* replace a block that is still good */
} Confine;

extern bool blocks_are_wanted(void);
extern bool confine_has_work(const UserSequence *sequence);
extern UserSequence *confine_sequence(Oid relid, const Confine *confine);
extern UserSequence *release_sequence(Oid relid);
extern int64 blocks_highest(const UserSequence *sequence, bool on_node);

/* join_blocks.c: give every confined sequence a new block, and return their tags. */
extern List *blocks_renew_all(void);

/* block.c */
extern List *user_sequences_of(Column *column);
extern int64 user_sequence_capacity(const UserSequence *sequence);
extern int64 block_size_for(int64 capacity);
extern int64 block_size(const UserSequence *sequence);

/* block_record.c */
extern char *block_record_read(Oid sequence, IdRange *block);
extern void block_record_write(Oid sequence, const char *tag, IdRange block);
extern void block_record_delete(Oid sequence);
extern void block_records_prune(void);

/* ----------
 * Attaching or detaching many columns, going on past those that are refused (bulk.c)
 * ----------
 */

/* The work on one column.  The action fills in the rest as soon as it can. */
typedef struct BulkStep
{
	Column	   *column;			/* or a sequence, with no name */
	List	   *family;			/* sorted; all of it shares the outcome */
	const char *tag;
	const char *outcome;		/* NULL if there was nothing to do */
	const char *detail;
} BulkStep;

/* It refuses a column by raising an error. */
typedef void (*BulkAction) (BulkStep *step, const void *arg);

typedef enum BulkMode
{
	BULK_BATCHES,				/* the action may be undone and repeated */
	BULK_SINGLY,
	BULK_DRY_RUN,
} BulkMode;

extern void bulk_run(FunctionCallInfo fcinfo, const List *columns, BulkAction action, const void *arg, BulkMode mode);

/* ----------
 * The sequences that attach replaces (old_sequence.c)
 * ----------
 */

extern bool column_is_nextval(const Column *column);
extern List *columns_on_sequences(const List *sequences);

extern void old_sequence_lock(Oid sequence, bool stop);
extern FormData_pg_sequence old_sequence_options(Oid sequence);
extern int64 sequence_type_max(const FormData_pg_sequence *options);
extern bool sequence_has_bounds(const FormData_pg_sequence *options, List *columns);
extern int64 old_sequence_highest(Oid sequence);
extern bool old_sequence_is_usable_by(Oid sequence, Oid role);
extern List *old_sequence_users(Oid sequence);
extern void old_sequence_check_dependents(Oid sequence, const List *columns);
extern void old_sequence_drop(Oid sequence);

/* ----------
 * Finding functions whose source names a sequence (function_source.c)
 * ----------
 */

extern List *functions_naming(Oid sequence);

/* ----------
 * How far an allocator's own sequences have got (like_sequence.c)
 * ----------
 */

extern int64 allocator_sequence_position(const char *tag);

/* ----------
 * How far the generator that a column leaves has got (drawn.c)
 * ----------
 */

extern int64 draw_snowflake(const Layout *layout);
extern int64 highest_drawn(const Draw *draw);

/* ----------
 * Handing tags from one source to another (join_tags.c)
 * ----------
 */

#define NO_SUCH_TAG INT64CONST(-1)

/* What this database knows of a tag */
typedef struct Handover
{
	const char *tag;
	TagRow		row;			/* max_id is above all that it has used */
	int64		floor;			/* 0 unless an allocator has had the tag */
	const char *parent;			/* NULL unless it is a scope */
	bool		is_closed;

	int64		found;			/* the new source's max_id before, or
								 * NO_SUCH_TAG */
} Handover;

/* Lists hold Handover pointers. */
extern List *handover_read_columns(void);
extern List *handover_complete(List *of_columns);
extern int64 handover_accept(const Handover *handover);

/* ----------
 * What a joining database says to its allocator (join_allocator.c)
 * ----------
 */

extern void join_check_allocator(const char *conninfo);
extern void join_send_tags(const char *conninfo, const List *handovers);

/* ----------
 * The steps that a join and a leave have in common (join_steps.c)
 * ----------
 */

extern void change_prepare(FunctionCallInfo fcinfo, const char *function);
extern void change_adopt_setting(const char *name, const char *value);
extern void change_begin(void);
extern void change_store_setting(FunctionCallInfo fcinfo, const char *name, const char *value);
extern void change_report_tag(FunctionCallInfo fcinfo, const Handover *handover);
extern void change_report(FunctionCallInfo fcinfo, const char *subject, const char *action);

#endif							/* LEAF_ATTACH_PRIVATE_H */
