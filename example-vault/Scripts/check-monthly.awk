# Works each month's rain out again from the daily records, and compares it with the table.
BEGIN { FS = "," }
FNR == 1 { next }
NR == FNR { rain[substr($1, 6, 2)] += $2 / 4; next }
{ months++; gap = rain[$1] - $2 }
gap > 0.06 || gap < -0.06 { print "month " $1 ": expected " rain[$1] ", found " $2; wrong = 1 }
END { print months + 0 " months compared"; exit wrong || months != 12 }
