# Assembles an extension script from the files in topics/.
#
#   awk -f assemble.awk topics/*.sql                  the installation script
#   awk -v from=1.1.0 -f assemble.awk topics/*.sql    the update from the last release
#
# A marker says which scripts need the lines up to the next one, or to the end
# of the file.  Lines before a file's first marker are in all of them.
#
#   --! 1.1.0          as in the last release: for an installation alone
#   --! 1.2.0          new or changed since: for the update too
#   --! before 1.2.0   for the update alone
#
# A function that changes moves under the new release's marker, as CREATE OR
# REPLACE.  Its grants stay where they were: repeating one would undo a user's
# change to them, and keep the user's other grants out of dumps.

function rank(version,    part)
{
	split(version, part, ".")
	return (part[1] * 1000 + part[2]) * 1000 + part[3]
}

FNR == 1 { wanted = 1; if (NR > 1) print "" }

/^--! / {
	wanted = from == "" ? $2 != "before" : rank(from) < rank($NF)
	next
}

from != "" { sub(/^\\echo Use "CREATE EXTENSION leaf"/, "\\echo Use \"ALTER EXTENSION leaf UPDATE\"") }

wanted
