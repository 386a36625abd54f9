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

/* anchor.c */
extern void *anchor_attach(dsa_area **area, Size size, void (*initialize) (void *root, int tranche_id));

/* guc_placeholder.c */
extern void guc_note_placeholders(void);
extern void guc_note_rejections(void);

/* discard_all.c */
#define DISCARD_ALL_SETTING "leaf.session_in_use"

extern void discard_all_define_setting(const char *name);

#endif							/* LEAF_RUNTIME_PRIVATE_H */
