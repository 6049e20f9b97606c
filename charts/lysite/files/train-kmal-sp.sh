set -eu
[ -e "$LYSITE_MODEL_DIR/kmal-sp.lysite" ] && exit
work="$LYSITE_MODEL_DIR/kmal-sp-training"
curl --fail --location --retry 5 --no-progress-meter --create-dirs --output "$work/proteins" "$FASTA_URL"
lysite reproduce kmal-sp --proteins "$work/proteins" --threads "$LYSITE_THREADS" --output "$work"
lysite models import "$work/kmal-sp.lysite"
