namespace Clinic.Auditing;

public sealed record AuditEntry(string Actor, string Field, string? OldValue, string? NewValue);

public interface IAuditSink
{
    /// <summary>
    /// Appends any number of lines, in order, to the log that support staff can search.
    /// </summary>
    Task AppendAsync(IReadOnlyList<string> lines, CancellationToken ct);
}
