/*-------------------------------------------------------------------------
 *
 * private.h
 *	  What only the files of this folder share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_RUNTIME_PRIVATE_H
#define LEAF_RUNTIME_PRIVATE_H

#include "runtime/runtime.h"

/* ----------
 * Noticing that a setting which identifies this node has been lost (guc_placeholder.c)
 * ----------
 */

typedef enum IdentityGuc
{
	GUC_WORKER_ID,
	GUC_INCREMENT,
	GUC_OFFSET,
	GUC_ALLOCATOR,
} IdentityGuc;

extern void guc_note_placeholders(void);
extern void guc_note_rejections(void);
extern bool guc_check_not_rejected(IdentityGuc setting, int elevel);

#endif							/* LEAF_RUNTIME_PRIVATE_H */
