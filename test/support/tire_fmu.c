/* The mf96 tire of docs/describe/tires.md as an FMI 2 or 3 unit. fmu.py adds the functions that do nothing. */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { FZ, KAPPA, ALPHA, CAMBER, VX, VY, OMEGA, MU, SIDE, FX, FY, MZ,
       BX, CX, DX, EX, BY, CY, DY, EY, NOMINAL, SENSITIVITY, CAMBER_STIFFNESS, TRAIL,
       FAIL_ABOVE, NAN_ABOVE, RADIUS, COUNT };
enum { OK, ERROR = 3 };
typedef void Logger2(void *, const char *, int, const char *, const char *, ...);
typedef void Logger3(void *, int, const char *, const char *);
typedef struct { double v[COUNT], time; bool ready; Logger2 *log2; Logger3 *log3; } Tire;

static Tire *make(void) {
#ifdef SINGLETON
  static Tire only;
  Tire *tire = &only;
#else
  Tire *tire = calloc(1, sizeof(Tire));
#endif
  tire->v[MU] = 1;
  tire->v[FAIL_ABOVE] = tire->v[NAN_ABOVE] = INFINITY;
  return tire;
}

static void release(Tire *tire) {
#ifndef SINGLETON
  free(tire);
#endif
}

static double shape(double demand, double c, double e) {
  double x = demand / c;
  return sin(c * atan(x - e * (x - atan(x))));
}

static int step(Tire *tire, double time, double span) {
  double *v = tire->v, kappa = v[KAPPA], alpha = v[ALPHA];
  const char *complaint = !tire->ready ? "not initialised"
      : fabs(time - tire->time) > 1e-9 ? "time jumped"
      : v[VX] > v[FAIL_ABOVE] ? "the tread came off" : NULL;
  if (complaint) {
    if (tire->log2) tire->log2(NULL, "tire", ERROR, "error", "%s", complaint);
    else tire->log3(NULL, ERROR, "error", complaint);
    return ERROR;
  }
  tire->time = time + span;
  if (v[RADIUS] > 0) { /* slips from the velocities instead */
    kappa = (v[OMEGA] * v[RADIUS] - v[VX]) / fabs(v[VX]);
    alpha = atan(v[VY] / fabs(v[VX]));
  }
  double load = v[FZ] * pow(fmax(v[FZ] / v[NOMINAL], 0.01), v[SENSITIVITY]);
  double slope_y = v[BY] * v[CY] * v[DY];
  double x = kappa * v[BX] * v[CX] / v[MU];
  double y = (-alpha - v[CAMBER_STIFFNESS] / slope_y * v[CAMBER]) * v[BY] * v[CY] / v[MU];
  double demand = fmax(hypot(x, y), 1e-12);
  v[FX] = load * v[MU] * v[DX] * shape(demand, v[CX], v[EX]) * x / demand;
  v[FY] = load * v[MU] * v[DY] * shape(demand, v[CY], v[EY]) * y / demand;
  v[MZ] = v[VX] > v[NAN_ABOVE] ? NAN : -v[TRAIL] / (1 + demand * demand) * v[FY];
  return OK;
}

static int set(Tire *tire, const unsigned *references, size_t count, const double *values) {
  for (size_t i = 0; i < count; i++) tire->v[references[i]] = values[i];
  return OK;
}

static int get(Tire *tire, const unsigned *references, size_t count, double *values) {
  for (size_t i = 0; i < count; i++) values[i] = tire->v[references[i]];
  return OK;
}

void *fmi2Instantiate(const char *name, int kind, const char *guid, const char *resources,
                      Logger2 **callbacks, int visible, int logging) {
  Tire *tire = make();
  tire->log2 = callbacks[0];
  return tire;
}
void fmi2FreeInstance(Tire *tire) { release(tire); }
int fmi2ExitInitializationMode(Tire *tire) { tire->ready = true; return OK; }
int fmi2SetReal(Tire *tire, const unsigned *r, size_t n, const double *v) { return set(tire, r, n, v); }
int fmi2GetReal(Tire *tire, const unsigned *r, size_t n, double *v) { return get(tire, r, n, v); }
int fmi2DoStep(Tire *tire, double time, double span, int final) { return step(tire, time, span); }

void *fmi3InstantiateCoSimulation(const char *name, const char *token, const char *resources,
                                  bool visible, bool logging, bool events, bool early,
                                  const unsigned *needed, size_t count, void *environment,
                                  Logger3 *log, void *update) {
  Tire *tire = make();
  tire->log3 = log;
  return tire;
}
void fmi3FreeInstance(Tire *tire) { release(tire); }
int fmi3ExitInitializationMode(Tire *tire) { tire->ready = true; return OK; }
int fmi3SetFloat64(Tire *tire, const unsigned *r, size_t n, const double *v, size_t m) { return set(tire, r, n, v); }
int fmi3GetFloat64(Tire *tire, const unsigned *r, size_t n, double *v, size_t m) { return get(tire, r, n, v); }
int fmi3DoStep(Tire *tire, double time, double span, bool final, bool *event, bool *end,
               bool *early, double *reached) {
  *event = *end = *early = false;
  *reached = time + span;
  return step(tire, time, span);
}
