/* A minimal FMI 2.0 importer. It drives an unpacked FMU for a second, and prints one output.
   Arguments: the library, the URI of the resources, and the value references of an input to set to
   0.5 and of the output. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define FMI(name, ...) ((int (*)(void *, ##__VA_ARGS__))dlsym(library, "fmi2" #name))

static void logger(void *environment, const char *instance, int status, const char *category,
                   const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

int main(int count, char **words) {
    void *library = dlopen(words[1], RTLD_NOW);
    if (!library) return fprintf(stderr, "%s\n", dlerror()), 1;
    void *callbacks[] = {logger, calloc, free, NULL, NULL};
    void *(*instantiate)(const char *, int, const char *, const char *, void *, int, int) =
        dlsym(library, "fmi2Instantiate");
    void *car = instantiate("car", 1, "", words[2], callbacks, 0, 1);
    if (!car) return 2;

    unsigned input = atoi(words[3]), output = atoi(words[4]);
    double value = 0.5;
    int status = FMI(SetupExperiment, int, double, double, int, double)(car, 0, 0, 0, 0, 0);
    status |= FMI(EnterInitializationMode)(car);
    status |= FMI(ExitInitializationMode)(car);
    status |= FMI(SetReal, unsigned *, size_t, double *)(car, &input, 1, &value);
    for (int step = 0; step < 100 && !status; step++)
        status = FMI(DoStep, double, double, int)(car, step * 0.01, 0.01, 1);
    status |= FMI(GetReal, unsigned *, size_t, double *)(car, &output, 1, &value);
    printf("%.17g\n", value);
    fflush(stdout);
    FMI(Terminate)(car);
    FMI(FreeInstance)(car);
    dlclose(library);
    return status;
}
