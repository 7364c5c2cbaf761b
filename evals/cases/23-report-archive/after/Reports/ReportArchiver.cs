using Ledgerly.Storage;

namespace Ledgerly.Reports;

public sealed class ReportArchiver(ArchiveClient archive)
{
    public async Task ArchiveAsync(Guid reportId, FileInfo report, CancellationToken ct)
    {
        await archive.UploadAsync(reportId, report.OpenRead(), ct);
    }
}
