# Counts the frost nights in the daily records, and looks for that number in frost.md.
nights=$(awk -F, 'NR > 1 && $4 < 0 { n++ } END { print n }' inputs/seattle-weather.csv)
echo "The records have $nights frost nights. frost.md says: $(cat frost.md)"
grep -q " $nights frost nights" frost.md
