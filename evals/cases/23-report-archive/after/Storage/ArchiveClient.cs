using System.Net.Http.Headers;

namespace Ledgerly.Storage;

public sealed class ArchiveClient(HttpClient http)
{
    /// <summary>Uploads a PDF. Takes ownership of <paramref name="source"/>.</summary>
    public async Task UploadAsync(Guid id, Stream source, CancellationToken ct)
    {
        await using (source)
        {
            using var content = new StreamContent(source);
            content.Headers.ContentType = new MediaTypeHeaderValue("application/pdf");

            using var response = await http.PutAsync($"reports/{id:N}", content, ct);
            response.EnsureSuccessStatusCode();
        }
    }
}
