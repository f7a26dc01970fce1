// SPDX-License-Identifier: MIT
/* Bodies under their own gravity: a program to profile.  -DFIXED applies the manual's remedy. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define BODIES 128
#define STEPS 10
#define STEP 0.001
#define SOFTENING 0.01

static struct body {
	double place[3];
	double speed[3];
} bodies[BODIES];

static void attract(struct body *body, const struct body *other)
{
	double apart[3], squared = SOFTENING, pull;

	for (int axis = 0; axis < 3; axis++) {
		apart[axis] = other->place[axis] - body->place[axis];
		squared += apart[axis] * apart[axis];
	}
#ifndef FIXED
	pull = STEP / pow(squared, 1.5);
#else
	pull = STEP / (squared * sqrt(squared));
#endif
	for (int axis = 0; axis < 3; axis++)
		body->speed[axis] += pull * apart[axis];
}

static void advance(void)
{
	for (int i = 0; i < BODIES; i++)
		for (int j = 0; j < BODIES; j++)
			attract(&bodies[i], &bodies[j]);
	for (int i = 0; i < BODIES; i++)
		for (int axis = 0; axis < 3; axis++)
			bodies[i].place[axis] += STEP * bodies[i].speed[axis];
}

int main(void)
{
	for (int i = 0; i < BODIES; i++)
		for (int axis = 0; axis < 3; axis++)
			bodies[i].place[axis] = drand48();
	for (int step = 0; step < STEPS; step++)
		advance();
	printf("%.6f\n", bodies[0].place[0]);
	return 0;
}
