set -eu
blastdbcmd -db "$LYSITE_DATABASE" -info && exit
curl --fail --location --retry 5 --no-progress-meter --output "$LYSITE_DATABASE-download" "$FASTA_URL"
# Status 3 means that it was built, without the records named in the log.
lysite database build "$LYSITE_DATABASE-download" --output "$LYSITE_DATABASE" || [ $? = 3 ]
rm "$LYSITE_DATABASE-download"
