//! Strongly connected components, by Tarjan's algorithm ("Depth-first search and linear graph
//! algorithms", 1972) with an explicit stack.

/// Calls `component` for each component that `roots` reach, after every component that it leads
/// to. Vertices are numbered below `count`.
pub fn components<I: Iterator<Item = usize>, E>(
    count: usize,
    roots: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> I,
    mut component: impl FnMut(&mut [usize]) -> Result<(), E>,
) -> Result<(), E> {
    const UNSEEN: usize = usize::MAX;
    const DONE: usize = usize::MAX - 1;
    // A vertex's place on `open` serves as its number; `lowest` is the least place that it reaches.
    let mut lowest = vec![UNSEEN; count];
    let mut open = Vec::new();
    let mut walk = Vec::new();
    for root in roots {
        let mut entering = Some(root).filter(|&root| lowest[root] == UNSEEN);
        loop {
            if let Some(vertex) = entering.take() {
                lowest[vertex] = open.len();
                walk.push((vertex, open.len(), successors(vertex)));
                open.push(vertex);
            }
            let Some((vertex, place, rest)) = walk.last_mut() else { break };
            let (vertex, place) = (*vertex, *place);
            match rest.next() {
                Some(next) if lowest[next] == UNSEEN => entering = Some(next),
                Some(next) => lowest[vertex] = lowest[vertex].min(lowest[next]),
                None => {
                    walk.pop();
                    if lowest[vertex] == place {
                        component(&mut open[place..])?;
                        open.drain(place..).for_each(|member| lowest[member] = DONE);
                    } else if let Some(&(parent, ..)) = walk.last() {
                        lowest[parent] = lowest[parent].min(lowest[vertex]);
                    }
                }
            }
        }
    }
    Ok(())
}

/// A component's vertices in ascending order: those below `boundary`, and the rest.
pub(crate) fn split(component: &mut [usize], boundary: usize) -> (&[usize], &[usize]) {
    component.sort_unstable();
    component.split_at(component.partition_point(|&vertex| vertex < boundary))
}
