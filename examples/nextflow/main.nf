// Scores each search's table, and makes a PEFF database of predicted sites for the next search.
//
// nextflow run examples/nextflow/main.nf --tables 'searches/*.tsv' --proteins searched.fasta --species ecoli

params.tables = "${projectDir}/../psm.tsv"
params.proteins = "${projectDir}/../proteins.fasta"
params.species = null // each protein's OS= decides
params.specificity = 0.9
params.outdir = 'results'

def lysiteOptions() {
    def species = params.species ? " --species '${params.species}'" : ''
    return "--specificity ${params.specificity}${species}"
}

// Status 3 means that the output is whole, but that some records were skipped. The log names them.
// After a failure Nextflow publishes nothing and shows only standard error, so the log goes there too.

process SCORE_TABLE {
    tag "${table.name}"
    publishDir params.outdir, mode: 'copy'

    input:
    path table
    path proteins

    output:
    path '*.lysite.{tsv,log}'

    script:
    """
    lysite predict ${table} --proteins ${proteins} ${lysiteOptions()} --threads ${task.cpus} \\
        -o ${table}.lysite.tsv 2> ${table}.lysite.log \\
        || { status=\$?; cat ${table}.lysite.log >&2; [ \$status -eq 3 ]; }
    """
}

process ANNOTATE_PROTEINS {
    publishDir params.outdir, mode: 'copy'

    input:
    path proteins

    output:
    path 'predicted.{peff,log}'

    script:
    """
    lysite predict ${proteins} ${lysiteOptions()} --threads ${task.cpus} \\
        -o predicted.peff 2> predicted.log \\
        || { status=\$?; cat predicted.log >&2; [ \$status -eq 3 ]; }
    """
}

workflow {
    def proteins = file(params.proteins, checkIfExists: true)
    def tables = files(params.tables)
    if (tables.collect { table -> table.name }.toSet().size() < tables.size()) {
        error('Two tables have the same file name, so one result would replace the other. Rename them.')
    }
    SCORE_TABLE(channel.fromPath(params.tables, checkIfExists: true), proteins)
    ANNOTATE_PROTEINS(proteins)
}
