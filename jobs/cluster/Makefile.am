libholon_a_SOURCES += \
  jobs/cluster/allocation.c \
  jobs/cluster/attempt.c \
  jobs/cluster/chain.c \
  jobs/cluster/folder_claim.c \
  jobs/cluster/job_script.c \
  jobs/cluster/job_status.c \
  jobs/cluster/launch.c \
  jobs/cluster/scheduler.c \
  jobs/cluster/scheduler_lsf.c \
  jobs/cluster/scheduler_pbs.c \
  jobs/cluster/scheduler_slurm.c \
  jobs/cluster/submission.c

noinst_HEADERS += \
  jobs/cluster/allocation.h \
  jobs/cluster/attempt.h \
  jobs/cluster/chain.h \
  jobs/cluster/folder_claim.h \
  jobs/cluster/job_script.h \
  jobs/cluster/job_status.h \
  jobs/cluster/launch.h \
  jobs/cluster/scheduler.h \
  jobs/cluster/submission.h
