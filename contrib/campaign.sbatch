#!/bin/sh
# A Slurm array job: each task runs one shard of a campaign, and a last job merges them.
#
#   sbatch --array=1-16 --cpus-per-task=8 --time=10:15:00 contrib/campaign.sbatch DIR --time 10h --llc LLC
#
# DIR must be on a file system that all nodes share. It gets shard-1, shard-2, ... and merged.
# The arguments after it go to "mirfuzz run". Submit the same line again to resume.
#
# MIRFUZZ names the program, if it is not on PATH.
# SHARDS is the number of shards, if --array lists only some of them.
#
#SBATCH --job-name=mirfuzz
#SBATCH --array=1-4
#SBATCH --requeue

set -eu
dir=${1:?usage: sbatch campaign.sbatch DIR [flags of mirfuzz run]}
shift
mirfuzz=${MIRFUZZ:-mirfuzz}
task=${SLURM_ARRAY_TASK_ID:?submit this script with sbatch}
mkdir -p "$dir"

# The first task submits the merge. If Slurm requeues that task, this file says that the merge is waiting already.
submitted=$dir/.merge-after-$SLURM_ARRAY_JOB_ID
if [ "$task" = "$SLURM_ARRAY_TASK_MIN" ] && [ ! -e "$submitted" ]; then
	# "afterany": a shard that was killed still has findings to give.
	if sbatch --job-name=mirfuzz-merge --dependency="afterany:$SLURM_ARRAY_JOB_ID" --time=30 \
		--partition="$SLURM_JOB_PARTITION" ${SLURM_JOB_ACCOUNT:+"--account=$SLURM_JOB_ACCOUNT"} \
		${SLURM_JOB_QOS:+"--qos=$SLURM_JOB_QOS"} ${SLURM_JOB_RESERVATION:+"--reservation=$SLURM_JOB_RESERVATION"} \
		/dev/stdin "$mirfuzz" "$dir" "$submitted" <<-'END'
		#!/bin/sh
		rm -f -- "$3"
		exec "$1" merge --out "$2/merged" "$2"/shard-*
	END
	then
		: >"$submitted"
	else
		echo "could not submit the merge; run mirfuzz merge by hand" >&2
	fi
fi

status=0
"$mirfuzz" run --out "$dir/shard-$task" --shard "$task/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" \
	-j "${SLURM_CPUS_PER_TASK:-1}" "$@" || status=$?
# Status 1 says that there are findings, which is no failure of the job.
[ "$status" -le 1 ] || exit "$status"
