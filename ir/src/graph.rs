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
    // A vertex's index on `stack` serves as its number; `low_link` is the least index that it reaches.
    let mut low_link = vec![UNSEEN; count];
    let mut stack = Vec::new();
    let mut walk = Vec::new();
    for root in roots {
        let mut entering = Some(root).filter(|&root| low_link[root] == UNSEEN);
        loop {
            if let Some(vertex) = entering.take() {
                low_link[vertex] = stack.len();
                walk.push((vertex, stack.len(), successors(vertex)));
                stack.push(vertex);
            }
            let Some((vertex, index, rest)) = walk.last_mut() else { break };
            let (vertex, index) = (*vertex, *index);
            match rest.next() {
                Some(next) if low_link[next] == UNSEEN => entering = Some(next),
                Some(next) => low_link[vertex] = low_link[vertex].min(low_link[next]),
                None => {
                    walk.pop();
                    if low_link[vertex] == index {
                        component(&mut stack[index..])?;
                        stack.drain(index..).for_each(|member| low_link[member] = DONE);
                    } else if let Some(&(parent, ..)) = walk.last() {
                        low_link[parent] = low_link[parent].min(low_link[vertex]);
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
