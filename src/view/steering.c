// Carries out the viewer's commands between the steps of a run.
#include "view/steering.h"

#include "io/json_file.h"
#include "jobs/folder/run_status.h"
#include "view/address.h"
#include "view/request_handler.h"
#include "view/save_as_model.h"
#include "view/server.h"

#include <string.h>
#include <unistd.h>

// While the run goes, questions get no more than this share of its time, however many are asked.
static const double share_for_questions = 0.025;
static const double seconds_of_a_pause = 0.02;

struct Steering {
  RequestHandler handler;
  Server *server;     // on rank 0
  char *address_file; // likewise, or NULL
  bool is_paused;
  uint32_t steps_to_take; // while it is paused
  double questions_from;  // on the clock
};

Steering *steering_start(const Model *model, const char *folder, uint16_t port, bool paused, Comm *comm,
                         Error *error) {
  Server *server = comm->rank == 0 ? server_start(port, error) : NULL;
  char *address_file = NULL;
  if (server && !address_announce(server, folder, &address_file, error)) server_stop(server);
  if (!comm_agree(comm, error)) return NULL;
  Steering *steering = NEW(Steering, 1);
  *steering = (Steering){.handler = {.base = model, .timeline.folder = folder, .comm = comm},
                         .server = server,
                         .address_file = address_file,
                         .is_paused = paused};
  return steering;
}

void steering_end(Steering *steering) {
  if (steering->server) server_stop(steering->server);
  address_withdraw(steering->address_file);
  request_handler_free(&steering->handler);
  free(steering);
}

static bool is_waiting(const Steering *steering) {
  return steering->is_paused && steering->steps_to_take == 0;
}

// Ranks that waited for rank 0 in MPI would spin, so in a pause all sleep.
static json_t *next_request(Steering *steering) {
  const Comm *comm = steering->handler.comm;
  double seconds = is_waiting(steering) ? seconds_of_a_pause : 0;
  if (comm->size > 1 && seconds > 0) usleep((useconds_t)(1e6 * seconds));
  const json_t *request =
      steering->server
          ? server_take(steering->server, is_waiting(steering) || comm_clock() >= steering->questions_from,
                        comm->size > 1 ? 0 : seconds)
          : NULL;
  bool has_one = request != NULL;
  comm_broadcast(comm, &has_one, sizeof has_one, 0);
  if (!has_one) return NULL;
  char *text = request ? json_dumps(request, JSON_COMPACT) : NULL;
  comm_broadcast_text(comm, &text);
  json_t *copy = json_loads(text, 0, NULL);
  free(text);
  return copy;
}

static Answer report(const Steering *steering, const char *saved) {
  const Recorder *recorder = steering->handler.live;
  json_t *state =
      json_pack("{sbsI}", "paused", steering->is_paused, "checkpoint", (json_int_t)recorder->checkpoint);
  json_put_count(state, "step", simulation_steps_taken(recorder->simulation));
  json_put_count(state, "steps", recorder->model->steps);
  if (saved) json_put_text(state, "saved", saved);
  return answer_json(state);
}

static void ask_to_stop(const Steering *steering, Error *refusal) {
  const RequestHandler *handler = &steering->handler;
  if (handler->comm->rank == 0 && !folder_touch(handler->timeline.folder, FOLDER_STOP))
    error_set(refusal, STATUS_FAILED, "cannot write in %s; send the run SIGUSR1", handler->timeline.folder);
}

static Steer go_back(Steering *steering, Error *refusal) {
  if (steering->handler.live->checkpoint == NO_CHECKPOINT) {
    error_set(refusal, STATUS_BAD_INPUT, "nothing has been saved yet");
    return STEER_WAIT;
  }
  model_free(steering->handler.past);
  steering->handler.past = NULL;
  steering->is_paused = true;
  steering->steps_to_take = 0;
  return STEER_GO_BACK;
}

// A failure to save is told to the viewer, and the run goes on.
static Steer obey(Steering *steering, Run *run, const json_t *request, Answer *answer, Error *error) {
  const char *command = request_text(request, "command");
  Error refusal = {0};
  Steer steer = STEER_WAIT;
  char *saved = NULL;
  if (strcmp(command, "start") == 0 || strcmp(command, "pause") == 0 || strcmp(command, "step") == 0) {
    double steps = fmin(fmax(json_number_value(json_object_get(request, "steps")), 1), MAX_STEPS);
    steering->is_paused = strcmp(command, "start") != 0;
    steering->steps_to_take = strcmp(command, "step") == 0 ? (uint32_t)steps : 0;
  } else if (strcmp(command, "edit") == 0) {
    if (run_edit(run, json_object_get(request, "edit"), &refusal, error)) steer = STEER_STEPPED;
  } else if (strcmp(command, "save") == 0) {
    recorder_add_checkpoint(steering->handler.live, &refusal);
  } else if (strcmp(command, "load") == 0) {
    steer = go_back(steering, &refusal);
  } else if (strcmp(command, "save_model") == 0) {
    saved = save_as_model_save(steering->handler.live, &refusal);
  } else if (strcmp(command, "stop") == 0) {
    ask_to_stop(steering, &refusal);
  } else if (strcmp(command, "status") != 0) {
    error_set(&refusal, STATUS_BAD_INPUT, "there is no command '%.80s'", command);
  }
  *answer = error->status != STATUS_OK    ? answer_error(error)
            : refusal.status != STATUS_OK ? answer_error(&refusal)
                                          : report(steering, saved);
  free(saved);
  return steer;
}

// One request is served between two steps, so that no flood of them stops a run.
static Steer steer(void *context, Run *run, Error *error) {
  Steering *steering = context;
  steering->handler.live = run_recorder(run);
  json_t *request = next_request(steering);
  Steer order = STEER_WAIT;
  if (request) {
    double began = comm_clock();
    Answer answer;
    if (json_object_get(request, "command")) {
      order = obey(steering, run, request, &answer, error);
    } else {
      answer = request_handler_answer(&steering->handler, request);
      steering->questions_from =
          is_waiting(steering) ? 0 : began + (comm_clock() - began) / share_for_questions;
    }
    if (steering->server)
      server_answer(steering->server, answer);
    else
      free(answer.bytes);
    json_decref(request);
  }
  if (order != STEER_WAIT || is_waiting(steering)) return order;
  steering->steps_to_take -= steering->steps_to_take > 0;
  return STEER_GO;
}

RunControl steering_control(Steering *steering) {
  return (RunControl){steer, steering};
}
