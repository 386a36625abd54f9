/*-------------------------------------------------------------------------
 *
 * store.h
 *	  Direct access to leaf's own tables and sequences.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_STORE_H
#define LEAF_STORE_H

#include "access/sdir.h"
#include "access/xlogdefs.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "executor/tuptable.h"
#include "mb/pg_wchar.h"
#include "nodes/execnodes.h"
#include "nodes/pg_list.h"
#include "storage/block.h"
#include "storage/itemptr.h"
#include "storage/lockdefs.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "arith/arith.h"

/* ----------
 * Finding the extension's own relations (extension.c)
 * ----------
 */

extern Oid	extension_relid(const char *name, bool missing_ok);
extern char *extension_schema_name(void);
extern bool extension_is_updated(void);
extern void extension_require_update(void);
extern void report_not_installed(void) __attribute__((noreturn));
extern void report_altered(const char *relation, const char *problem) __attribute__((noreturn));

/* ----------
 * Direct access to the extension's own tables (table.c)
 * ----------
 */

/* An open table, with a slot for the row at hand */
typedef struct Table
{
	Relation	relation;
	Oid			primary_key;	/* of its index */
	Snapshot	snapshot;
	TupleTableSlot *row;
} Table;

/* What the worker would have had to wait for: a transaction or a relation */
typedef struct Blocker
{
	TransactionId xid;
	Oid			relid;
	LOCKMODE	mode;
} Blocker;

/* The columns that a table begins with; a null name ends the list */
typedef struct TableColumn
{
	const char *name;
	Oid			type;			/* InvalidOid if leaf does not need the column */
} TableColumn;

extern void check_table_shape(Relation relation, const TableColumn *columns);
extern void report_null_column(const TupleTableSlot *row, AttrNumber column) __attribute__((noreturn));

extern bool lock_or_report(Oid relid, LOCKMODE mode, Blocker *blocker);
extern bool table_begin(Table *table, Oid relid, LOCKMODE mode, Blocker *blocker);
extern void table_refresh_snapshot(Table *table);
extern void table_end(Table *table, LOCKMODE release);
extern TupleTableSlot *table_draft_row(const Table *table, bool copy_row);
extern void table_store_row(Table *table, TupleTableSlot *draft, bool replace_row);
extern void table_delete_row(Table *table);
extern void blocker_wait(const Blocker *blocker);
extern void require_durable_commit(void);

/* For columns that are declared NOT NULL */
static inline Datum
row_get(TupleTableSlot *row, AttrNumber column)
{
	bool		isnull;
	Datum		value = slot_getattr(row, column, &isnull);

	if (unlikely(isnull))
		report_null_column(row, column);
	return value;
}

static inline void
row_set(TupleTableSlot *draft, AttrNumber column, Datum value)
{
	draft->tts_values[column - 1] = value;
	draft->tts_isnull[column - 1] = false;
}

/* ----------
 * Which of other tools' triggers fire for our own writes (capture.c)
 * ----------
 */

extern void keep_capture_triggers(ResultRelInfo *target);

/* ----------
 * Keeping our own triggers on leaf's tables in working order (triggers.c)
 * ----------
 */

/* The trigger that calls leaf_keep_greater() */
#define MERGE_TRIGGER "leaf_merge"

/* The constraint that stands in for skipped triggers; see segment/subscriber.c */
#define REPLICATED_CHECK "leaf_replicated"

extern const Trigger *trigger_named(Relation relation, const char *name);
extern bool trigger_always_fires(Relation relation, const char *name);
extern bool trigger_restore(Relation relation, const char *name, Blocker *blocker);
extern uint64 trigger_version(Oid relid, const char *name);

/* ----------
 * Tags' names and rows (tag_name.c, tag_lookup.c, tag_missing.c)
 * ----------
 */

#define MAX_TAG_CHARS 128
#define MAX_TAG_BYTES (MAX_TAG_CHARS * MAX_MULTIBYTE_CHAR_LEN)

#define Anum_leaf_alloc_biz_tag		1
#define Anum_leaf_alloc_max_id		2
#define Anum_leaf_alloc_step		3
#define Anum_leaf_alloc_update_time 5
#define Anum_leaf_alloc_max_step	6
#define Anum_leaf_alloc_cache		7

extern bool tag_name_is_valid(const char *tag);
extern void tag_name_check(const char *tag);
extern char *tag_from_datum(Datum datum);
extern bool lookup_tag(Table *table, const char *tag);
extern List *lookup_tags_beside(const Table *table, const char *tag, ScanDirection direction, int limit);
extern void report_missing_tag(const char *tag) __attribute__((noreturn));

static inline uint32
tag_name_hash(const char *tag)
{
	return hash_bytes((const unsigned char *) tag, (int) strlen(tag));
}

/* ----------
 * Locking a tag's row, and telling who holds it (row_lock.c)
 * ----------
 */

typedef enum RowLockResult
{
	ROW_LOCKED,
	ROW_NOT_FOUND,
	ROW_BLOCKED,
} RowLockResult;

extern RowLockResult row_lock(Table *table, const char *tag, Blocker *blocker);
extern TransactionId row_xmin(const Table *table);
extern TransactionId row_version(const Table *table);
extern TransactionId row_writer_in_progress(Table *table, const char *tag);
extern bool row_is_held(const Table *table);
extern bool table_is_held(const Table *table);

/* ----------
 * Reading, locking and advancing the rows of leaf_alloc (leaf_alloc.c)
 * ----------
 */

/* What is asked of a tag's row */
typedef struct RangeRequest
{
	bool		is_block;		/* exactly "wanted" IDs, rather than a segment */
	int64		wanted;
	int64		previous;		/* size of the asker's last segment */
	int64		floor;			/* the asker has had IDs up to here */
	int64		at_least;		/* skip whatever is below this */
} RangeRequest;

/* What the row gives */
typedef struct Reservation
{
	IdRange		range;
	int32		cache;
} Reservation;

typedef enum RowState
{
	ROW_MISSING,
	ROW_SHARED,
	ROW_HELD,					/* this transaction keeps the worker from it */
} RowState;

/* The numbers in a tag's row */
typedef struct TagRow
{
	int64		max_id;
	int32		step;
	int32		max_step;
	int32		cache;
} TagRow;

/* How to make a tag that does not exist */
typedef struct TagSpec
{
	int64		start;			/* its first ID */
	int32		step;
	int32		max_step;		/* 0 for the column's default */
	Oid			grantee;		/* close it and grant it to this role, if
								 * valid */
	bool		is_scope;		/* take the sizes and grants from its parent */
	int32		parent_length;	/* bytes of the tag's name that are the
								 * parent's */
} TagSpec;

extern const TableColumn leaf_alloc_columns[];

extern bool alloc_begin(Table *table, LOCKMODE mode, Blocker *blocker);
extern uint64 alloc_triggers_version(Oid relid);
extern bool alloc_triggers_always_fire(const Table *table);
extern bool alloc_restore_triggers(const Table *table, Blocker *blocker);

extern bool alloc_is_writable_by(Oid role);
extern TagRow alloc_read_row(TupleTableSlot *slot);
extern RowState alloc_inspect(const char *tag, int64 *max_id);
extern bool tag_exists(const char *tag);
extern void alloc_set_max_id(Table *table, int64 max_id);

extern Reservation alloc_choose_range(const TagRow *row, const char *tag, const RangeRequest *ask, Stripe stripe);
extern void range_request_check(const RangeRequest *ask);
extern void range_request_segment(RangeRequest *ask, const Growth *growth);

/* ----------
 * How far a node has got with each tag (leaf_floor.c)
 * ----------
 */

#define Anum_leaf_floor_biz_tag		1
#define Anum_leaf_floor_floor_id	2

extern const TableColumn leaf_floor_columns[];

extern int64 floor_read(const char *tag);
extern bool floor_raise(const char *tag, int64 floor);
extern bool floor_delete(const char *tag);

/* ----------
 * The columns of leaf_counter, whose rows are written by number/counter_row.c
 * ----------
 */

#define Anum_leaf_counter_biz_tag		1
#define Anum_leaf_counter_scope			2
#define Anum_leaf_counter_last_number	3

/* ----------
 * Granting leases on worker IDs, in an allocator's leaf_worker (leaf_worker.c)
 * ----------
 */

#define MAX_LEASED_ID 1023

/* What a node asks for; times are Unix milliseconds */
typedef struct LeaseRequest
{
	int64		token;			/* renews the lease that has it, if any */
	int32		highest_id;		/* what the layout can hold */
	int32		node_id;		/* the node's leaf.worker_id, never leased */
	int32		allocator_id;	/* the allocator's, likewise */
	int64		needed_ms;		/* the lease must reach past this */
	int32		duration_ms;
	int32		tolerance_ms;	/* how far the two clocks may differ */
} LeaseRequest;

/* The holder issues timestamps from from_ms up to, not including, until_ms */
typedef struct Lease
{
	int32		worker_id;
	int64		from_ms;
	int64		until_ms;
} Lease;

extern int	leases_count_taken(int32 highest_id);
extern bool grant_lease(const char *node, const LeaseRequest *ask, Lease *lease, Blocker *blocker);

/* ----------
 * Making logical replication and data-only dumps merge into leaf's tables (merge.c)
 * ----------
 */

extern bool applying_replicated_change(void);
extern bool loading_dump(void);
extern void merge_note_trigger(const TriggerData *trigger);
extern bool merge_trigger_has_fired(Oid relid);
extern bool merge_insert(const TriggerData *trigger, AttrNumber rising);

/* ----------
 * The sequences in which leaf keeps single numbers (sequence.c)
 * ----------
 */

extern int64 sequence_read(Oid sequence);
extern void sequence_write(Oid sequence, int64 value);
extern int64 sequence_read_own(Oid relid);
extern void sequence_write_own(Oid relid, int64 value);
extern bool sequence_lock(Oid sequence, bool wait);
extern void sequence_unlock(Oid sequence);

/* ----------
 * The lasting mark of a database that has served nodes (marks.c)
 * ----------
 */

extern bool database_has_served(void);
extern bool database_has_served_itself(void);
extern void mark_served(void);

/* ----------
 * The record of columns that have been read (leaf_reading.c)
 * ----------
 */

/* A row of leaf_reading; see key/reading.c */
typedef struct Reading
{
	uint64		fingerprint;	/* of the follower */
	uint64		context;		/* where it holds; 0 if everywhere */
	BlockNumber next_block;		/* InvalidBlockNumber once it is complete */
	int64		highest;

	/* The pass that an incomplete scan is making over the table */
	XLogRecPtr	began_at;
	XLogRecPtr	read_up_to;		/* earlier passes have seen the older blocks */
	bool		must_repeat;	/* a row may have moved out of its way */

	ItemPointerData address;
} Reading;

/* Lists hold Reading pointers.  Under an outdated catalog, nothing is kept. */
extern List *readings_of_tag(const char *tag);
extern void reading_add(const char *tag, Reading *reading);

/* Unlike an addition, these are part of the transaction. */
extern void readings_delete(const List *readings);
extern void readings_forget_tag(const char *tag);

#endif							/* LEAF_STORE_H */
