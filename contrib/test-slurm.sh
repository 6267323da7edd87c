#!/bin/sh
# Runs campaign.sbatch on a one-node Slurm, and compares its four merged shards with one run.
#
#   contrib/test-slurm.sh [flags of mirfuzz run]
#
# It needs root on Linux, Debian's slurm-wlm and iproute2, and mirfuzz on PATH or in MIRFUZZ.
# Slurm runs without authentication, so it gets a network namespace that has only loopback.

set -eu
if [ -z "${IN_NAMESPACE:-}" ]; then
	IN_NAMESPACE=1 exec unshare --net --uts "$0" "$@"
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo takes IPv4 to be absent
hostname localhost

job=$(cd "$(dirname "$0")" && pwd)/campaign.sbatch
MIRFUZZ=$(realpath "$(command -v "${MIRFUZZ:-mirfuzz}")")
dir=$(mktemp -d)
SLURM_CONF=$dir/slurm.conf
export MIRFUZZ SLURM_CONF
cd "$dir"
mkdir state spool
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SlurmUser=root
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=localhost Default=YES State=UP
END
slurmctld -D >slurmctld.log 2>&1 &
controller=$!
slurmd -D >slurmd.log 2>&1 &
node=$!
trap 'timeout 5 scancel --me || true; kill $controller $node; wait' EXIT

fail() {
	echo "$1; the logs are in $dir" >&2
	exit 1
}
tries=0
until sinfo -h -o %t 2>/dev/null | grep -qx idle; do
	kill -0 $controller $node && [ $((tries += 1)) -lt 30 ] || fail "Slurm did not start"
	sleep 1
done

set -- --no-feedback --seed 1 --count 400 --target amdgpu --pipeline coalescer "$@"
sbatch --array=1-4 "$job" sharded "$@"
while [ -n "$(squeue -h)" ]; do sleep 1; done
[ "$(scontrol -o show job | grep -c JobState=COMPLETED)" = 5 ] || fail "not all five jobs completed"
"$MIRFUZZ" run --out whole "$@" >whole.log 2>&1 || [ $? = 1 ] || fail "the whole run failed"

summary() {
	"$MIRFUZZ" report --json "$1" 2>/dev/null | grep -E '^  "(functions|failed|compared)"|"signature"' | sort
}
summary whole >whole.txt
summary sharded/merged >merged.txt
grep -q signature whole.txt || fail "there are no findings to compare"
diff whole.txt merged.txt || fail "the merged shards differ from one run"
cat merged.txt
echo "four shards on Slurm agree with one run"
cd / && trap 'kill $controller $node; wait; rm -rf "$dir"' EXIT
