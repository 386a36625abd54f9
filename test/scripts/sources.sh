# shellcheck shell=bash
#
# Sourced by format and lint: which files to look at, and how C is compiled.

chosen=("$@")

# files PATTERN...: the project's files that match, or those of them that were
# named on the command line
files() {
	git ls-files --cached --others --exclude-standard -- "${chosen[@]}" | sort -u | while read -r file; do
		for pattern; do
			# shellcheck disable=SC2053 # it is meant as a pattern
			if [[ -f $file && $file == $pattern ]]; then echo "$file"; fi
		done
	done
}

# shellcheck disable=SC2034 # used by the scripts that source this
cppflags=(-D_GNU_SOURCE -DLEAF_LAYOUT_CHECKSUM=0 -DLEAF_VERSION='"0"' -Isrc
	-isystem "$("$PG_CONFIG" --includedir-server)" -isystem "$("$PG_CONFIG" --includedir)")
