// The one loop that chooses between sweeps and Newton steps. Only schedule.c reads or writes a
// Schedule's fields.
#ifndef SCADRISK_SOLVER_SCHEDULE_H
#define SCADRISK_SOLVER_SCHEDULE_H

#include <stdbool.h>

// The counts are of sweeps.
typedef struct {
  int swept;     // since the last Newton step
  int owed;      // to momentum, after Newton steps that stalled
  bool insisted; // the next Newton step is taken at any price
  bool updated;  // the last solve brought the inverse up to date
} Schedule;

// Forgets what earlier solves have cost.
void schedule_reset(Schedule *schedule);

// Makes the next solve take Newton steps if it can, whatever they cost. An arrow needs none, since
// its sweeps solve for a flat factor exactly.
void schedule_insist(Schedule *schedule);

bool schedule_used_inverse(const Schedule *schedule);

#endif
