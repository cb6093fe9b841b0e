//! The order among tasks: cycles, who waits for whom, how many can run at once, and the diagram in
//! `DAG.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::task::Task;
use super::{Plan, pages};

impl Plan {
    /// Everything that the task needs, directly or through others. A task in a cycle is among its
    /// own.
    pub(crate) fn ancestors(&self, task: &Task) -> BTreeSet<&str> {
        let mut found = BTreeSet::new();
        let mut queue: Vec<&Task> = task.needs.iter().filter_map(|id| self.get(id)).collect();
        while let Some(next) = queue.pop() {
            if found.insert(next.id.as_str()) {
                queue.extend(next.needs.iter().filter_map(|id| self.get(id)));
            }
        }
        found
    }

    /// The tasks that are merged before this one starts.
    pub(crate) fn predecessors<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Task> {
        let ancestors = self.ancestors(task);
        self.tasks()
            .filter(move |other| other.phase < task.phase || ancestors.contains(other.id.as_str()))
    }

    /// Each task's depth: the length of the longest chain of needs below it. Tasks in or behind a
    /// cycle have none.
    fn depths(&self) -> BTreeMap<&str, usize> {
        let mut depths = BTreeMap::new();
        loop {
            let known = depths.len();
            for task in self.tasks() {
                let needs = task.needs.iter().filter(|id| self.get(id).is_some());
                let below: Option<Vec<usize>> =
                    needs.map(|id| depths.get(id.as_str()).copied()).collect();
                if let Some(below) = below {
                    let depth = below.into_iter().max().map_or(0, |deepest| deepest + 1);
                    depths.insert(task.id.as_str(), depth);
                }
            }
            if depths.len() == known {
                return depths;
            }
        }
    }

    /// Cycles, each as the path from a task back to itself.
    pub(crate) fn cycles(&self) -> Vec<Vec<&str>> {
        let mut explained: BTreeSet<&str> = self.depths().into_keys().collect();
        let outside_cycles = explained.clone();
        let mut cycles = Vec::new();
        for start in self.tasks() {
            let mut path = Vec::new();
            let mut next = Some(start);
            while let Some(task) = next {
                let id = task.id.as_str();
                if !explained.insert(id) {
                    if let Some(first) = path.iter().position(|seen| *seen == id) {
                        cycles.push([&path[first..], &[id]].concat());
                    }
                    break;
                }
                path.push(id);
                next = task
                    .needs
                    .iter()
                    .filter(|id| !outside_cycles.contains(id.as_str()))
                    .find_map(|id| self.get(id));
            }
        }
        cycles
    }

    /// An estimate of how many slots the plan can keep busy.
    pub(crate) fn width(&self) -> usize {
        let depths = self.depths();
        let mut waves: BTreeMap<_, Vec<&Task>> = BTreeMap::new();
        for task in self.tasks() {
            let wave = waves
                .entry((task.phase, depths.get(task.id.as_str())))
                .or_default();
            if !wave.iter().any(|other| other.files.overlaps(&task.files)) {
                wave.push(task);
            }
        }
        waves.values().map(Vec::len).max().unwrap_or(0)
    }

    pub(crate) fn phases(&self) -> BTreeSet<u32> {
        self.tasks().map(|task| task.phase).collect()
    }

    /// The text of `DAG.md`: a Mermaid flowchart. Nodes are numbered, since an id such as `end` is
    /// a keyword there.
    pub(crate) fn diagram(&self) -> String {
        let nodes: BTreeMap<&str, usize> = self
            .tasks()
            .zip(1..)
            .map(|(task, node)| (task.id.as_str(), node))
            .collect();
        let mut text = format!(
            "# Task graph\n\n{}. A task starts when those that point at it are merged.\n\n\
             ```mermaid\nflowchart TD\n",
            pages::DIAGRAM.signature
        );
        for phase in self.phases() {
            _ = writeln!(text, "  subgraph phase{phase} [\"Phase {phase}\"]");
            for task in self.tasks().filter(|task| task.phase == phase) {
                _ = writeln!(
                    text,
                    "    n{}[\"{}: {}\"]",
                    nodes[task.id.as_str()],
                    task.id,
                    label(&task.title)
                );
            }
            text += "  end\n";
        }
        for task in self.tasks() {
            for need in task.needs.iter().filter_map(|id| nodes.get(id.as_str())) {
                _ = writeln!(text, "  n{need} --> n{}", nodes[task.id.as_str()]);
            }
        }
        let phases: Vec<_> = self
            .phases()
            .iter()
            .map(|phase| format!("phase{phase}"))
            .collect();
        if phases.len() > 1 {
            _ = writeln!(text, "  {}", phases.join(" ==> "));
        }
        text + "```\n"
    }
}

/// Mermaid reads HTML, Markdown and directives inside labels, so their marks are written as entity
/// codes.
fn label(title: &str) -> String {
    let mut label = String::new();
    for character in title.chars() {
        if "\"<>&#`%\\".contains(character) {
            _ = write!(label, "#{};", u32::from(character));
        } else {
            label.push(character);
        }
    }
    label
}

#[cfg(test)]
mod tests {
    use crate::plan::testing::plan;

    #[test]
    fn each_cycle_is_named_once_without_the_tasks_behind_it() {
        let plan = plan(&[
            "id: a\nneeds: [b]",
            "id: b\nneeds: [e, c]",
            "id: c\nneeds: [b]",
            "id: d\nneeds: [d]",
            "id: e",
        ]);
        assert_eq!(plan.cycles(), [vec!["b", "c", "b"], vec!["d", "d"]]);
    }

    #[test]
    fn a_diamond_is_no_cycle_and_shared_files_narrow_it() {
        let diamond = |files: &str| {
            let c = format!("id: c\nneeds: [a]\nfiles: [{files}]");
            plan(&[
                "id: a",
                "id: b\nneeds: [a]\nfiles: [x]",
                &c,
                "id: d\nneeds: [b, c]",
            ])
        };
        assert!(diamond("y").cycles().is_empty());
        assert_eq!(diamond("y").width(), 2);
        assert_eq!(diamond("x").width(), 1);
    }

    #[test]
    fn titles_stay_text_in_the_diagram() {
        let diagram = plan(&[
            "id: end\ntitle: '<b>\"x\"</b> ```'",
            "id: z\nphase: 2\nneeds: [end]",
        ])
        .diagram();
        assert!(
            diagram.contains("n1[\"end: #60;b#62;#34;x#34;#60;/b#62; #96;#96;#96;\"]"),
            "{diagram}"
        );
        assert!(
            diagram.contains("n1 --> n2\n  phase1 ==> phase2"),
            "{diagram}"
        );
    }
}
