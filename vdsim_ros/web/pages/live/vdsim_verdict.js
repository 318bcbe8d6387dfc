// The verdict of the run so far, from `view/live_run.py`, with a link to its report.
const ICONS = { pending: "schedule", passed: "check_circle", failed: "cancel" };

export const Verdict = {
  template: `
    <details class="glass verdict" :class="verdict.state" :data-state="verdict.state" open>
      <summary>
        <b>{{ headline }}</b>
        <a v-if="verdict.report" href="/api/live/report.html" target="_blank">{{ verdict.ended ? "Report" : "Report so far" }}</a>
      </summary>
      <ul v-if="checks.length">
        <li v-for="each in checks" :class="each.state" :data-state="each.state">
          <q-icon :name="icons[each.state]" :title="each.state" />
          <span>{{ each.vehicle ? each.vehicle + ": " : "" }}{{ each.name }}</span>
          <span class="muted">{{ each.state }}{{ each.message ? ": " + each.message : "" }}</span>
        </li>
      </ul>
    </details>`,
  props: { verdict: Object },
  data: () => ({ icons: ICONS }),
  computed: {
    checks() {
      return this.verdict.checks.toSorted((one, other) => (other.state === "failed") - (one.state === "failed"));
    },
    headline() {
      const { state, ended, checks } = this.verdict;
      if (!checks.length) return ended ? "Finished, with no checks" : "No checks";
      return { pending: "No verdict yet", passed: "Passed", failed: "Failed" }[state];
    },
  },
};
