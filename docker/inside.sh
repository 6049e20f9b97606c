# Run by check.sh inside an image. $1 is its target.
set -eux
test "$(id -u)" != 0
test -z "$(find /opt /usr /etc -writable ! -type l -print -quit 2>/dev/null)"

lysite predict /examples/proteins.fasta >local.tsv 2>notes
if grep Compiling notes; then exit 1; fi
test "$(wc -l <local.tsv)" -gt 100

if [ "$1" = service ]; then
    port() { python -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])'; }
    http=$(port)
    lysite keys new check >key
    export $(cat key) LYSITE_HOST=127.0.0.1 LYSITE_GRPC_PORT="$(port)"
    bentoml serve lysite_services.gateway.bento:Lysite --host 127.0.0.1 --port "$http" >server.log 2>&1 &
    trap "kill $!; wait" EXIT
    for _ in $(seq 60); do
        lysite predict /examples/proteins.fasta --server "http://127.0.0.1:$http" -o served.tsv && break
        sleep 2
    done
    cmp local.tsv served.tsv
else
    lysite database build /examples/proteins.fasta -o db
    lysite profile /examples/proteins.fasta --database db -o profiles
    test "$(ls profiles/*.pssm | wc -l)" = "$(grep -c '>' /examples/proteins.fasta)"
fi
