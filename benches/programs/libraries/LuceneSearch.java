// classpath: /usr/share/java/lucene-core-8.7.0.jar
import java.io.IOException;
import java.util.Random;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.*;

/** Indexes made-up text, whose words are as uneven as a language's, and searches it by words, phrases and ranges. */
public class LuceneSearch {
    static final Random RANDOM = new Random(1);

    static String word() {
        return "w" + Integer.toString(RANDOM.nextInt(1 << (3 + RANDOM.nextInt(13))), 36);
    }

    public static void main(String[] args) throws IOException {
        Directory directory = new ByteBuffersDirectory();
        IndexWriterConfig config = new IndexWriterConfig(new StandardAnalyzer());
        try (IndexWriter writer = new IndexWriter(directory, config.setMergeScheduler(new SerialMergeScheduler()))) {
            for (int id = 0; id < 100_000; id++) {
                StringBuilder text = new StringBuilder();
                for (int i = 20 + RANDOM.nextInt(80); i > 0; i--) text.append(word()).append(' ');
                Document document = new Document();
                document.add(new TextField("text", text.toString(), Field.Store.YES));
                document.add(new IntPoint("year", 1900 + id % 125));
                writer.addDocument(document);
            }
        }
        try (DirectoryReader reader = DirectoryReader.open(directory)) {
            IndexSearcher searcher = new IndexSearcher(reader);
            searcher.setQueryCache(null);
            long checksum = 0;
            for (int round = 0; round < 2_000; round++) {
                Query either = new BooleanQuery.Builder()
                        .add(new TermQuery(new Term("text", word())), BooleanClause.Occur.SHOULD)
                        .add(new TermQuery(new Term("text", word())), BooleanClause.Occur.SHOULD)
                        .add(IntPoint.newRangeQuery("year", 1900 + round % 100, 1920 + round % 100), BooleanClause.Occur.FILTER)
                        .build();
                for (ScoreDoc hit : searcher.search(either, 10).scoreDocs) {
                    checksum = checksum * 31 + searcher.doc(hit.doc).get("text").length();
                }
                checksum += searcher.count(new PhraseQuery("text", word(), word()));
            }
            System.out.println(checksum);
        }
    }
}
