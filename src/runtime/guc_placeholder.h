/*-------------------------------------------------------------------------
 *
 * guc_placeholder.h
 *	  Noticing that a setting which identifies this node has been lost.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_GUC_PLACEHOLDER_H
#define LEAF_GUC_PLACEHOLDER_H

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

#endif							/* LEAF_GUC_PLACEHOLDER_H */
