//! Ctrl-C and termination cancel the run, which then writes what it has.

use std::sync::{Arc, OnceLock};

use sterling::CancellationToken;

const INTERRUPTED: u8 = 130;
const TERMINATED: u8 = 143;

/// Cancels at the first signal, and keeps the exit status that it calls for.
pub fn watch(cancel: CancellationToken) -> Arc<OnceLock<u8>> {
    let status = Arc::new(OnceLock::new());
    let received = status.clone();
    // Without handlers a signal just ends the process, which is the best that is left.
    if let Ok(signal) = listen() {
        tokio::spawn(async move {
            let _ = received.set(signal.await);
            cancel.cancel();
        });
    }
    status
}

#[cfg(unix)]
fn listen() -> std::io::Result<impl Future<Output = u8>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => INTERRUPTED,
            _ = terminate.recv() => TERMINATED,
            _ = hang_up.recv() => TERMINATED,
        }
    })
}

#[cfg(windows)]
fn listen() -> std::io::Result<impl Future<Output = u8>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
    let (mut interrupt, mut stop, mut close, mut shutdown) =
        (ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => INTERRUPTED,
            _ = stop.recv() => TERMINATED,
            _ = close.recv() => TERMINATED,
            _ = shutdown.recv() => TERMINATED,
        }
    })
}
