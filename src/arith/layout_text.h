/*-------------------------------------------------------------------------
 *
 * layout_text.h
 *	  The text form of a layout.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_LAYOUT_TEXT_H
#define LEAF_LAYOUT_TEXT_H

#include "arith/layout.h"

/* Room for the text of any layout */
#define LAYOUT_TEXT_SIZE 128

extern bool layout_parse(const char *text, Layout *layout, LayoutError *error);
extern void layout_print(const Layout *layout, char text[LAYOUT_TEXT_SIZE]);

#endif							/* LEAF_LAYOUT_TEXT_H */
