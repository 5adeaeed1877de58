#include "report/causes/cause.h"

#include <math.h>

bool swl_claim(struct swl_causes *causes, const struct swl_cause *cause, struct swl_price price)
{
    double cost_ns = fmin(fmin(price.measured_ns, price.room_ns), (double)causes->run_ns);
    double least_ns = fmax(SWL_LEAST_PRICE * (double)causes->run_ns, 1);
    double sure_ns = price.measured_ns - price.loss_ns;
    if (!(cost_ns >= least_ns))
        return true;
    if (sure_ns < least_ns || sure_ns <= price.noise_ns) {
        bool lost = sure_ns < least_ns || price.measured_ns > price.noise_ns;
        enum swl_hindrance hindrance = lost ? SWL_HINDRANCE_LOSS : SWL_HINDRANCE_NOISE;
        causes->hindrance = SWL_MAX(causes->hindrance, hindrance);
        return true;
    }
    struct swl_cause *made = swl_array_push(&causes->all);
    if (made) {
        *made = *cause;
        made->cost_ns = llround(fmin(cost_ns, 9e18));
    }
    return made;
}

const char *swl_cause_code_word(enum swl_cause_code code)
{
    static const char *const words[] = {
        [SWL_CAUSE_SLOW_RANK] = "slow_rank",
        [SWL_CAUSE_SLOW_LANE] = "slow_lane",
        [SWL_CAUSE_UNEVEN_WORK] = "uneven_work",
        [SWL_CAUSE_LATE_START] = "late_start",
        [SWL_CAUSE_HOST_BOUND] = "host_bound",
        [SWL_CAUSE_SCHEDULER_BOUND] = "scheduler_bound",
        [SWL_CAUSE_TRANSFER_BOUND] = "transfer_bound",
        [SWL_CAUSE_SERIAL_CHAIN] = "serial_chain",
        [SWL_CAUSE_SLOW_STEPS] = "slow_steps",
        [SWL_CAUSE_SLOWDOWN] = "slowdown",
    };
    return words[code];
}
