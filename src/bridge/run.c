// Runs core code under R: memory, interrupts, progress and forks.
#include "bridge/bridge.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

// A shorter computation shows no progress bar.
static const double QUIET_SECONDS = 2;

// GNU OpenMP hangs in a forked child of a process in which any package has used it. So only this
// process may start threads: the one that loaded the package, unless it is a forked child itself.
static pid_t threaded_process;

// Linux flags a process that has forked without exec, in the ninth field of this file. The second
// field is a name in brackets, which may hold spaces.
static bool is_forked_child(void) {
  enum { FORKED_WITHOUT_EXEC = 0x40, FIELDS_AFTER_NAME = 7 };
  char line[256] = "";
  FILE *file = fopen("/proc/self/stat", "r");
  if (!file)
    return false;
  const char *field = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
  fclose(file);
  for (int k = 0; k < FIELDS_AFTER_NAME && field; k++)
    field = strchr(field + 1, ' ');
  return field && strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC;
}

void bridge_on_load(void) {
  threaded_process = is_forked_child() ? 0 : getpid();
}

SEXP bridge_call(const char *function, SEXP argument) {
  SEXP call = PROTECT(Rf_lang2(Rf_install(function), PROTECT(argument)));
  SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("scadrisk"))));
  SEXP result = Rf_eval(call, package);
  UNPROTECT(4);
  return result;
}

typedef struct {
  Runtime rt;
  BridgeJob job;
  SEXP arguments, result;
  SEXP interrupt; // R's pending jump, held while the core unwinds
  time_t start;
  int percent_shown; // 0 while there is no bar
} Call;

static SEXP attend_to_user(void *data) {
  Call *call = data;
  R_CheckUserInterrupt();
  const int percent = (int)(100 * call->rt.progress);
  if (percent > call->percent_shown && difftime(time(NULL), call->start) >= QUIET_SECONDS) {
    call->percent_shown = percent;
    bridge_call("draw_progress", Rf_ScalarInteger(percent));
  }
  return R_NilValue;
}

static void hold_jump(void *escape, Rboolean jumping) {
  if (jumping)
    longjmp(*(jmp_buf *)escape, 1);
}

static bool interrupted(void *context) {
  Call *call = context;
  jmp_buf escape;
  if (setjmp(escape))
    return true;
  R_UnwindProtect(attend_to_user, call, hold_jump, &escape, call->interrupt);
  return false;
}

static void run_job(Runtime *rt, void *data) {
  Call *call = data;
  call->job(rt, call->arguments, call->result);
}

static SEXP run_guarded(void *data) {
  Call *call = data;
  const Status status = runtime_guard(&call->rt, run_job, call);
  runtime_free(&call->rt);
  if (call->percent_shown > 0)
    bridge_call("draw_progress", R_NilValue);
  if (status == STATUS_INTERRUPTED)
    R_ContinueUnwind(call->interrupt);
  if (status != STATUS_OK)
    bridge_call("stop_core", Rf_mkString(status == STATUS_NO_MEMORY ? "memory" : "numerical"));
  return result_value(call->result);
}

static void free_call(void *data) {
  runtime_free(&((Call *)data)->rt);
}

SEXP bridge_run(BridgeJob job, SEXP arguments) {
  const int threads = list_int(arguments, "threads");
  Call call = {.job = job, .arguments = arguments, .start = time(NULL)};
  call.result = PROTECT(Rf_list1(R_NilValue));
  call.interrupt = PROTECT(R_MakeUnwindCont());
  call.rt = (Runtime){
      .interrupted = interrupted,
      .context = &call,
      .threads = threads > 1 && getpid() == threaded_process ? runtime_threads(threads) : 1};
  SEXP result = R_ExecWithCleanup(run_guarded, &call, free_call, &call);
  UNPROTECT(2);
  return result;
}
