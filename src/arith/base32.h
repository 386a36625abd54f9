/*-------------------------------------------------------------------------
 *
 * base32.h
 *	  IDs in Crockford's base 32.
 *
 *-------------------------------------------------------------------------
 */
#ifndef LEAF_BASE32_H
#define LEAF_BASE32_H

#include <stddef.h>
#include <stdint.h>

#define BASE32_LENGTH 13

typedef enum Base32Result
{
	BASE32_OK,
	BASE32_MALFORMED,
	BASE32_TOO_LARGE,
} Base32Result;

extern void base32_print(int64_t id, char code[BASE32_LENGTH]);
extern Base32Result base32_parse(const char *code, size_t length, int64_t *id);

#endif							/* LEAF_BASE32_H */
